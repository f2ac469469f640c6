// Skins and draws an animal over moving ground. It fills its own pixels, so it needs no graphics card.
// Space is Footfall's: metres, Z up, facing -Y.
"use strict";

const FOOT_COLOURS = ["#4fb3f6", "#ff9d57", "#58cf9a", "#e77fc4"];
const INFLUENCES = 4;
const LIGHT = [-0.35, 0.75, 0.56];
const SHADOW = 0x38201810;
const PRINT_LAPS = 3;

function unpack(text, Type) {
  return new Type(Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0)).buffer);
}

function unscale({ step, counts }) {
  return Float32Array.from(unpack(counts, Int16Array), (count) => count * step);
}

function rotationRows([w, x, y, z]) {
  const s = 2 / (w * w + x * x + y * y + z * z);
  return [
    [1 - s * (y * y + z * z), s * (x * y - w * z), s * (x * z + w * y)],
    [s * (x * y + w * z), 1 - s * (x * x + z * z), s * (y * z - w * x)],
    [s * (x * z - w * y), s * (y * z + w * x), 1 - s * (x * x + y * y)],
  ];
}

// Places on the ground are [x, y, heading].
function carried([x, y, heading], [u, v, turn = 0]) {
  const c = Math.cos(heading), s = Math.sin(heading);
  return [x + c * u - s * v, y + s * u + c * v, heading + turn];
}

function reversed([x, y, heading]) {
  return carried([0, 0, -heading], [-x, -y]);
}

class Animal {
  constructor(data) {
    this.bones = data.bones;
    this.size = data.hip_height;
    this.points = unscale(data.points);
    this.joints = unpack(data.joints, Uint16Array);
    this.weights = unpack(data.weights, Uint8Array);
    this.triangles = unpack(data.triangles, Uint16Array);
    this.colours = unpack(data.colours, Uint8Array);
    this.shapes = data.shapes.map((shape) =>
      ({ ...shape, vertices: unpack(shape.vertices, Uint16Array), offsets: unscale(shape.offsets) }));
    const unbind = unscale(data.unbind);
    this.unbind = Array.from({ length: this.bones }, (_, bone) =>
      rotationRows(unbind.subarray(7 * bone, 7 * bone + 4)).map((row, axis) => [...row, unbind[7 * bone + 4 + axis]]));
    this.matrices = new Float32Array(12 * this.bones);
    this.posed = new Float32Array(this.points.length);
    this.screen = new Float32Array(this.points.length);
  }

  // The vertices at rest, with their shape keys.
  shaped(motion, phase) {
    const points = this.shapes.length ? this.points.slice() : this.points;
    for (const { name, rest, vertices, offsets } of this.shapes) {
      const [value] = motion.shapes.has(name) ? motion.mix(motion.shapes.get(name), phase, 1) : [rest];
      if (!value) continue;
      vertices.forEach((vertex, at) => {
        for (let axis = 0; axis < 3; axis++) points[3 * vertex + axis] += value * offsets[3 * at + axis];
      });
    }
    return points;
  }

  // The vertices at a phase of a Motion. The next call overwrites them.
  skin(motion, phase) {
    const { matrices: m, posed, joints, weights } = this, points = this.shaped(motion, phase);
    for (let bone = 0; bone < this.bones; bone++) {
      let rows = rotationRows(motion.mix(motion.turns, phase, 4, bone));
      if (motion.stretches.has(bone)) {
        const s = motion.mix(motion.stretches.get(bone), phase, 9);
        rows = rows.map(([x, y, z]) => [0, 1, 2].map((k) => x * s[k] + y * s[3 + k] + z * s[6 + k]));
      }
      const place = motion.mix(motion.places, phase, 3, bone), [a, b, c] = this.unbind[bone];
      rows.forEach((row, axis) => {
        for (let k = 0; k < 4; k++) {
          m[12 * bone + 4 * axis + k] = row[0] * a[k] + row[1] * b[k] + row[2] * c[k] + (k === 3 ? place[axis] : 0);
        }
      });
    }
    for (let at = 0, pull = 0; at < points.length; at += 3) {
      const x = points[at], y = points[at + 1], z = points[at + 2];
      let u = 0, v = 0, w = 0, total = 0;
      for (let k = 0; k < INFLUENCES; k++, pull++) {
        const weight = weights[pull], j = 12 * joints[pull];
        if (!weight) continue;
        u += weight * (m[j] * x + m[j + 1] * y + m[j + 2] * z + m[j + 3]);
        v += weight * (m[j + 4] * x + m[j + 5] * y + m[j + 6] * z + m[j + 7]);
        w += weight * (m[j + 8] * x + m[j + 9] * y + m[j + 10] * z + m[j + 11]);
        total += weight;
      }
      posed[at] = u / total;
      posed[at + 1] = v / total;
      posed[at + 2] = w / total;
    }
    return posed;
  }
}

class Motion {
  constructor(animal, clip) {
    this.turns = unscale(clip.turns);
    this.places = unscale(clip.places);
    this.stretches = new Map(clip.stretches.map(([bone, values]) => [bone, unscale(values)]));
    this.shapes = new Map(clip.shapes.map(([name, values]) => [name, unpack(values, Float32Array)]));
    this.path = unpack(clip.path, Float32Array);
    this.frames = this.path.length / 3 - 1;
    this.loop = clip.loop;
    this.prints = clip.prints;
    this.lap = carried(this.mix(this.path, 1, 3), reversed(this.mix(this.path, 0, 3)));
    // The box that holds the animal throughout, from a few of its poses.
    this.low = [0, 0, 0];
    this.high = [0, 0, 0];
    for (let step = 0; step <= 8; step++) {
      animal.skin(this, step / 8).forEach((value, at) => {
        this.low[at % 3] = Math.min(this.low[at % 3], value);
        this.high[at % 3] = Math.max(this.high[at % 3], value);
      });
    }
  }

  // `width` numbers of one item, between the two frames round `phase`.
  mix(values, phase, width, item = 0) {
    const row = values.length / (this.frames + 1), frame = Math.min(Math.floor(phase * this.frames), this.frames - 1);
    const share = phase * this.frames - frame, at = frame * row + item * width, mixed = [];
    for (let k = at; k < at + width; k++) mixed.push(values[k] + (values[k + row] - values[k]) * share);
    return mixed;
  }
}

// An orthographic view that holds a Motion. `yaw` is 0 from the front, and a quarter turn from the left.
class Camera {
  constructor({ yaw, pitch }, { low, high }, width, height) {
    const c = Math.cos(yaw), s = Math.sin(yaw), level = Math.cos(pitch), down = Math.sin(pitch);
    this.axes = [[c, s, 0], [-s * down, c * down, level], [s * level, -c * level, down]];
    const across = (axis) => axis.reduce((sum, part, k) => sum + Math.abs(part) * (high[k] - low[k]), 0);
    const middle = (axis) => axis.reduce((sum, part, k) => sum + (part * (high[k] + low[k])) / 2, 0);
    this.scale = Math.min((0.86 * width) / across(this.axes[0]), (0.82 * height) / across(this.axes[1]));
    this.left = width / 2 - this.scale * middle(this.axes[0]);
    this.top = 0.47 * height + this.scale * middle(this.axes[1]);
  }

  // Fills `screen` with x, y and nearness in pixels. A `rise` of 0 flattens the points onto the ground.
  project(points, screen, rise) {
    const { axes: [right, up, near], scale } = this;
    for (let at = 0; at < points.length; at += 3) {
      const x = points[at], y = points[at + 1], z = points[at + 2] * rise;
      screen[at] = this.left + scale * (right[0] * x + right[1] * y);
      screen[at + 1] = this.top - scale * (up[0] * x + up[1] * y + up[2] * z);
      screen[at + 2] = scale * (near[0] * x + near[1] * y + near[2] * z);
    }
  }

  // Makes a canvas draw in metres on the ground.
  layFlat(context) {
    const { axes: [right, up], scale } = this;
    context.setTransform(scale * right[0], -scale * up[0], scale * right[1], -scale * up[1], this.left, this.top);
  }
}

// Pixels with depth, shared by all the previews of one size.
class Film {
  static bySize = new Map();

  static like({ width, height }) {
    if (!Film.bySize.has(width)) Film.bySize.set(width, new Film(width, height));
    return Film.bySize.get(width);
  }

  constructor(width, height) {
    this.canvas = Object.assign(document.createElement("canvas"), { width, height });
    this.image = new ImageData(width, height);
    this.pixels = new Uint32Array(this.image.data.buffer);
    this.depths = new Float32Array(width * height);
  }

  expose(animal, posed, camera) {
    this.pixels.fill(0);
    for (const rise of [0, 1]) {
      this.depths.fill(-Infinity);
      camera.project(posed, animal.screen, rise);
      for (let at = 0; at < animal.triangles.length; at += 3) this.fill(animal, at, rise === 0);
    }
    this.canvas.getContext("2d").putImageData(this.image, 0, 0);
    return this.canvas;
  }

  fill({ screen, triangles, colours }, at, isShadow) {
    const { pixels, depths, image: { width, height } } = this;
    let a = 3 * triangles[at], b = 3 * triangles[at + 1], c = 3 * triangles[at + 2];
    if (screen[a + 1] > screen[b + 1]) [a, b] = [b, a];
    if (screen[b + 1] > screen[c + 1]) [b, c] = [c, b];
    if (screen[a + 1] > screen[b + 1]) [a, b] = [b, a];
    const x0 = screen[a], y0 = screen[a + 1], z0 = screen[a + 2];
    const x1 = screen[b] - x0, y1 = screen[b + 1] - y0, z1 = screen[b + 2] - z0;
    const x2 = screen[c] - x0, y2 = screen[c + 1] - y0, z2 = screen[c + 2] - z0;
    const area = x1 * y2 - x2 * y1;
    if (!area) return;
    const slopeX = (z1 * y2 - z2 * y1) / area, slopeY = (x1 * z2 - x2 * z1) / area;
    const facing = (LIGHT[2] - LIGHT[0] * slopeX + LIGHT[1] * slopeY) / Math.sqrt(1 + slopeX ** 2 + slopeY ** 2);
    const light = 0.72 + 0.36 * facing;
    const shade = (channel) => Math.min(colours[at + channel] * light, 255) << (8 * channel);
    const colour = isShadow ? SHADOW : 0xff000000 | shade(0) | shade(1) | shade(2);
    for (let row = Math.max(Math.ceil(y0), 0); row < Math.min(y0 + y2, height); row++) {
      const y = row - y0, long = (x2 * y) / y2, short = y < y1 ? (x1 * y) / y1 : x1 + ((x2 - x1) * (y - y1)) / (y2 - y1);
      const end = Math.min(x0 + Math.max(long, short), width);
      for (let column = Math.max(Math.ceil(x0 + Math.min(long, short)), 0); column < end; column++) {
        const depth = z0 + slopeX * (column - x0) + slopeY * y, pixel = row * width + column;
        if (depth > depths[pixel]) {
          depths[pixel] = depth;
          pixels[pixel] = colour;
        }
      }
    }
  }
}

// `start` is where on the ground this lap of the motion began.
function drawGround(context, animal, motion, camera, phase, start) {
  const here = carried(start, motion.mix(motion.path, phase, 3)), tile = animal.size / 2;
  const reach = 0.9 * Math.max(...motion.high.map((high, axis) => high - motion.low[axis]));
  camera.layFlat(context);
  context.rotate(-here[2]);
  context.translate(-here[0], -here[1]);
  const fade = context.createRadialGradient(here[0], here[1], 0.45 * reach, here[0], here[1], reach);
  fade.addColorStop(0, "#5b6b8055");
  fade.addColorStop(1, "#5b6b8000");
  context.fillStyle = fade;
  context.beginPath();
  for (let i = Math.floor((here[0] - reach) / tile); i * tile < here[0] + reach; i++) {
    for (let j = Math.floor((here[1] - reach) / tile); j * tile < here[1] + reach; j++) {
      if ((i + j) & 1) context.rect(i * tile, j * tile, tile, tile);
    }
  }
  context.fill();
  for (let lap = 0, from = start; lap < (motion.loop ? PRINT_LAPS : 1); lap++, from = carried(from, reversed(motion.lap))) {
    for (const [foot, land, ...place] of motion.prints) {
      const [x, y] = carried(from, place);
      if (lap === 0 && land > phase) continue;
      context.globalAlpha = Math.min(Math.max(2 - (2 * Math.hypot(x - here[0], y - here[1])) / reach, 0), 1);
      context.fillStyle = FOOT_COLOURS[foot];
      context.beginPath();
      context.arc(x, y, 0.11 * animal.size, 0, 2 * Math.PI);
      context.fill();
    }
  }
}

function drawScene(canvas, animal, motion, view, phase, start) {
  const context = canvas.getContext("2d"), camera = new Camera(view, motion, canvas.width, canvas.height);
  context.clearRect(0, 0, canvas.width, canvas.height);
  context.save();
  drawGround(context, animal, motion, camera, phase, start);
  context.restore();
  context.drawImage(Film.like(canvas).expose(animal, animal.skin(motion, phase), camera), 0, 0);
}
