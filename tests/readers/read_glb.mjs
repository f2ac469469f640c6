// Prints what the glTF validator and three.js make of a .glb, as JSON: `node read_glb.mjs FILE REQUEST`.
//
// REQUEST is JSON: `rate`, samples a second; and, to run the import script beside FILE, `layers`, a list of
// [base clip, additive, weight, seconds], `speeds`, and `laps`.

import { readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { validateBytes } from 'gltf-validator';
import { AnimationMixer, LoopOnce, Vector3 } from 'three';
import { GLTFLoader } from 'three/addons/loaders/GLTFLoader.js';

const [file, request] = [process.argv[2], JSON.parse(process.argv[3])];
const bytes = new Uint8Array(readFileSync(file));
const report = await validateBytes(bytes, { maxIssues: 0 });
// Node cannot decode images, and joints do not need them.
const loader = new GLTFLoader().register(() => ({ name: 'no-images', loadTexture: async () => null }));
const { scene, animations } = await loader.parseAsync(bytes.buffer, '');
const bones = [];
scene.traverse((node) => node.isBone && bones.push(node));
const mixer = new AnimationMixer(scene);

function joints(clip) {
  const action = mixer.clipAction(clip).setLoop(LoopOnce).play();
  action.clampWhenFinished = true;
  const poses = Array.from({ length: Math.round(clip.duration * request.rate) + 1 }, (_, at) => {
    mixer.setTime(at / request.rate);
    scene.updateMatrixWorld();
    return bones.map((bone) => new Vector3().setFromMatrixPosition(bone.matrixWorld).toArray());
  });
  mixer.stopAllAction();
  return poses;
}

async function runScript() {
  // The script lies outside this folder, where the name 'three' means nothing.
  const source = readFileSync(join(dirname(file), 'footfall.mjs'), 'utf8');
  const linked = source.replace("from 'three'", `from '${import.meta.resolve('three')}'`);
  const script = await import(`data:text/javascript,${encodeURIComponent(linked)}`);
  const sidecar = JSON.parse(readFileSync(`${file}.json`, 'utf8'));
  const clips = script.applySidecar(animations, sidecar);
  const layers = request.layers.map(([base, additive, weight, seconds]) => {
    script.actionFor(mixer, clips[base]).play();
    script.actionFor(mixer, clips[additive]).setEffectiveWeight(weight).play();
    mixer.setTime(seconds);
    const pose = bones.map(({ quaternion: q, position }) => [q.w, q.x, q.y, q.z, ...position.toArray()]);
    mixer.stopAllAction();
    return pose;
  });
  const fired = Object.values(clips).map((clip) => {
    const steps = 20 * request.laps;
    const time = (step) => (step * clip.userData.seconds) / 20;
    const marks = Array.from({ length: steps }, (_, step) => script.marksBetween(clip, time(step), time(step + 1)));
    return [clip.name, marks.flat().map((mark) => mark.name)];
  });
  return { layers, fired: Object.fromEntries(fired), gaits: request.speeds.map((speed) => script.gaitAt(sidecar, speed)) };
}

const WARNING = 1;
console.log(JSON.stringify({
  issues: report.issues.messages.filter((issue) => issue.severity <= WARNING),
  bones: bones.map((bone) => bone.name),
  joints: Object.fromEntries(animations.map((clip) => [clip.name, joints(clip)])),
  ...(request.layers ? await runScript() : {}),
}));
