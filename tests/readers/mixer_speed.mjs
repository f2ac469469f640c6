// Prints the microseconds an animal that three.js takes to blend every clip of a .glb and update the bones'
// matrices: `node mixer_speed.mjs FILE ANIMALS`.

import { readFileSync } from 'node:fs';
import { AnimationMixer } from 'three';
import { GLTFLoader } from 'three/addons/loaders/GLTFLoader.js';
import { clone } from 'three/addons/utils/SkeletonUtils.js';

const WARM_UP = 30;
const TICKS = 60;

const { scene, animations } = await new GLTFLoader().parseAsync(new Uint8Array(readFileSync(process.argv[2])).buffer, '');
const mixers = Array.from({ length: Number(process.argv[3]) }, () => {
  const mixer = new AnimationMixer(clone(scene));
  for (const clip of animations) mixer.clipAction(clip).setEffectiveWeight(1 / animations.length).play();
  return mixer;
});
const times = Array.from({ length: WARM_UP + TICKS }, () => {
  const start = performance.now();
  for (const mixer of mixers) mixer.update(1 / 60).getRoot().updateMatrixWorld();
  return performance.now() - start;
});
console.log((1000 * Math.min(...times.slice(WARM_UP))) / mixers.length);
