// SPDX-License-Identifier: MIT
// Applies a Footfall sidecar to a model that three.js has loaded.
//
//   const gltf = await new GLTFLoader().loadAsync('wolf.glb');
//   const sidecar = await (await fetch('wolf.glb.json')).json();
//   const clips = applySidecar(gltf.animations, sidecar);
//   const walk = actionFor(new AnimationMixer(gltf.scene), clips.walk).play();

import { AnimationUtils, LoopOnce, LoopRepeat } from 'three';

const VERSION = 1;

/** Copies of the clips by name. Additives become differences, and each clip's record is its `userData`. */
export function applySidecar(animations, sidecar) {
  if (sidecar.format !== 'footfall-sidecar' || sidecar.version > VERSION) {
    throw new Error(`This script reads Footfall sidecars up to version ${VERSION}. Export it again with the model.`);
  }
  const find = (name) => {
    const clip = animations.find((each) => each.name === name);
    if (!clip) throw new Error(`The model has no clip '${name}'. Use the sidecar that was written with it.`);
    return clip;
  };
  const clips = {};
  for (const record of sidecar.clips) {
    const clip = find(record.name).clone();
    if (record.additive) {
      const { reference, reference_clip: pose } = record.additive;
      if (!pose && reference !== 'first_frame') throw new Error('Export with the engine set to three.js.');
      AnimationUtils.makeClipAdditive(clip, 0, find(pose ?? record.name), sidecar.fps);
    }
    clip.userData = record;
    clips[record.name] = clip;
  }
  return clips;
}

/** An action that repeats if the clip is a loop, and otherwise holds its last pose. */
export function actionFor(mixer, clip) {
  const action = mixer.clipAction(clip);
  action.clampWhenFinished = true;
  return action.setLoop(clip.userData.loop ? LoopRepeat : LoopOnce, Infinity);
}

/** The footfall markers and events passed between two times, in seconds since the clip began, laps included. */
export function marksBetween(clip, from, to) {
  const { markers, events, loop, seconds } = clip.userData;
  const passed = [];
  for (let lap = loop ? Math.floor(from / seconds) : 0; lap <= (loop ? to / seconds : 0); lap++) {
    for (const { name, phase } of [...markers, ...events]) {
      const time = (lap + phase) * seconds;
      if (from <= time && time < to) passed.push({ name, time });
    }
  }
  return passed.sort((a, b) => a.time - b.time);
}

/** The clip to play at `speed` metres a second, and the `timeScale` that keeps its feet planted. */
export function gaitAt(sidecar, speed) {
  const gait = sidecar.gaits.findLast((each) => each.from_speed <= speed) ?? sidecar.gaits[0];
  return gait && { clip: gait.clip, timeScale: speed / gait.speed };
}

/** The convex collider as `points` and `indices` in the model's space, as physics engines such as Rapier take it. */
export function colliderOf(sidecar) {
  const { vertices, triangles } = sidecar.collider;
  return {
    points: new Float32Array(vertices.flatMap(([x, y, z]) => [x, z, -y])),
    indices: new Uint32Array(triangles.flat()),
  };
}
