// Builds the page from its data. Every name goes in as a text node, never as markup.

const FEET = ["FL", "FR", "HL", "HR"];
const FOOT_NAMES = ["front left", "front right", "hind left", "hind right"];
const VIEWS = {
  Side: { yaw: Math.PI / 2, pitch: 0.2 },
  Front: { yaw: 0, pitch: 0.2 },
  Angled: { yaw: 0.9, pitch: 0.35 },
  Top: { yaw: Math.PI / 2, pitch: 1.45 },
};
const RATES = { "1×": 1, "½×": 0.5, "⅛×": 0.125 };
const WIDTHS = { small: 720, large: 1600 };
const DRAWING_MILLISECONDS = 24;

const shown = { view: VIEWS.Side, rate: 1 };
const cards = new Map();
const inSight = new Set();

function make(tag, className, ...children) {
  const element = Object.assign(document.createElement(tag), { className });
  element.append(...children.filter(Boolean));
  return element;
}

function placed(element, phase) {
  element.style.left = `${100 * phase}%`;
  return element;
}

const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;
const findingsOf = (clips) => clips.reduce((sum, clip) => sum + clip.findings.length, 0);
const verdict = (count) => (count ? ["warn", counted(count, "finding")] : ["good", "No findings"]);

class Card {
  constructor(animal, clip) {
    Object.assign(this, { animal, clip, phase: 0, start: [0, 0, 0], isLarge: false });
    this.canvas = Object.assign(make("canvas", ""), { width: 0, height: 0, onclick: () => this.enlarge() });
    this.canvas.setAttribute("aria-label", `Preview of ${clip.name}`);
    this.button = Object.assign(make("button", "play"), { onclick: () => this.play(!this.isPlaying) });
    this.frame = make("dd", "");
    const [state, words] = clip.checked ? verdict(clip.findings.length) : ["dim", "See its repair"];
    const origin = make("span", "origin", clip.origin + (clip.source ? `, from ${clip.source}` : ""));
    this.element = make("article", "", this.canvas, make("div", "body",
      make("div", "title", make("h3", "", clip.name), origin, make("span", `badge ${state}`, words)),
      this.chart(),
      make("div", "transport", this.button, this.figures()),
      ...clip.findings.map((finding) => this.finding(finding))));
    this.play(clip.frames > 1 && !matchMedia("(prefers-reduced-motion: reduce)").matches);
  }

  chart() {
    const lanes = this.clip.bars.flatMap((bars, foot) => [
      Object.assign(make("span", "foot", FEET[foot]), { title: FOOT_NAMES[foot] }),
      make("div", "lane", ...bars.map(([land, lift]) => {
        const bar = placed(make("i", ""), land);
        Object.assign(bar.style, { width: `${100 * (lift - land)}%`, background: FOOT_COLOURS[foot] });
        return bar;
      })),
    ]);
    this.playhead = make("div", "playhead");
    this.slider = Object.assign(make("input", ""), { type: "range", max: this.clip.frames, title: "Drag to scrub" });
    this.slider.oninput = () => this.seek(this.slider.value / this.clip.frames);
    const flags = this.clip.findings.map((finding) => placed(make("div", "flag"), finding.phase));
    return make("div", "chart", ...lanes, make("div", "track", ...flags, this.playhead, this.slider));
  }

  figures() {
    const { speed, stride, seconds, loop } = this.clip;
    const figure = (label, value) => make("div", "", make("dt", "", label), value);
    return make("dl", "",
      figure("Speed", make("dd", "", speed ? `${speed.toFixed(2)} m/s` : "–")),
      figure("Stride", make("dd", "", stride ? `${stride.toFixed(2)} m` : "–")),
      figure(loop ? "Loop" : "Length", make("dd", "", `${seconds.toFixed(2)} s`)),
      figure("Frame", this.frame));
  }

  finding({ problem, foot, bone, other, value, limit, unit, cure, phase }) {
    const where = [FOOT_NAMES[FEET.indexOf(foot)] || bone, other && `against ${other}`].filter(Boolean).join(", ");
    const button = make("button", "finding", make("strong", "", problem), ` · ${where}`,
      make("span", "", `${value}${unit.startsWith("%") ? "" : " "}${unit}; the limit is ${limit}`),
      make("span", "cure", cure));
    return Object.assign(button, { title: "Go to this frame", onclick: () => this.seek(phase) });
  }

  play(isPlaying) {
    this.isPlaying = isPlaying;
    this.button.textContent = isPlaying ? "Pause" : "Play";
  }

  seek(phase) {
    this.play(false);
    this.phase = Math.min(phase, 1);
    this.draw();
  }

  enlarge() {
    this.isLarge = this.element.classList.toggle("large");
    this.draw();
    this.element.scrollIntoView({ block: "center" });
  }

  advance(seconds) {
    for (this.phase += seconds / this.clip.seconds; this.phase >= 1; this.phase -= 1) {
      if (this.clip.loop && this.motion) this.start = carried(this.start, this.motion.lap);
    }
    this.isStale = true;
  }

  draw() {
    const width = this.isLarge ? WIDTHS.large : WIDTHS.small, frame = Math.round(this.phase * this.clip.frames);
    if (this.canvas.width !== width) Object.assign(this.canvas, { width, height: (width * 9) / 16 });
    this.motion ??= new Motion(this.animal, this.clip);
    drawScene(this.canvas, this.animal, this.motion, shown.view, this.phase, this.start);
    placed(this.playhead, this.phase);
    this.slider.value = frame;
    this.frame.textContent = `${frame} / ${this.clip.frames}`;
    this.isStale = false;
  }
}

// A page may have thousands of clips, so only those in sight have pixels.
const watcher = new IntersectionObserver((changes) => {
  for (const { target, isIntersecting } of changes) {
    const card = cards.get(target);
    if (isIntersecting) {
      inSight.add(card);
      card.draw();
    } else {
      inSight.delete(card);
      Object.assign(card.canvas, { width: 0, height: 0 });
    }
  }
});

function addCharacter(character, number) {
  const { name, error, clips = [], facts = [], notes = [] } = character;
  const [state, words] = error ? ["bad", "Failed"] : verdict(findingsOf(clips));
  const animal = error ? null : new Animal(character), grid = make("div", "clips");
  for (const card of clips.map((clip) => new Card(animal, clip))) {
    cards.set(card.element, card);
    grid.append(card.element);
    watcher.observe(card.element);
  }
  const section = make("section", "",
    make("div", "heading", make("h2", "", name), make("p", "facts", facts.join(" · ")), make("span", `badge ${state}`, words)),
    error && make("p", "error", error),
    notes.length && make("details", "notes", make("summary", "", counted(notes.length, "note")),
      make("ul", "", ...notes.map((note) => make("li", "", note)))),
    grid);
  section.id = `character-${number}`;
  document.querySelector("main").append(section);
  document.getElementById("characters").append(Object.assign(make("a", state, name), { href: `#${section.id}` }));
}

function addChoice(key, options) {
  const buttons = Object.entries(options).map(([label, value]) => {
    const button = make("button", "", label);
    button.onclick = () => {
      shown[key] = value;
      for (const each of buttons) each.setAttribute("aria-pressed", each === button);
      for (const card of inSight) card.draw();
    };
    return button;
  });
  document.getElementById(key).append(...buttons);
  buttons[0].click();
}

// Cards that miss their turn on a slow machine go first in the next tick.
function tick(before, now) {
  const deadline = performance.now() + DRAWING_MILLISECONDS;
  for (const card of [...inSight]) {
    if (card.isPlaying) card.advance(Math.min((now - before) / 1000, 0.25) * shown.rate);
    if (card.isStale && performance.now() < deadline) {
      card.draw();
      inSight.delete(card);
      inSight.add(card);
    }
  }
  requestAnimationFrame((next) => tick(now, next));
}

const { characters } = JSON.parse(document.getElementById("data").textContent);
const allClips = characters.flatMap((character) => character.clips || []);
const failures = characters.filter((character) => character.error).length;
characters.forEach(addCharacter);
addChoice("view", VIEWS);
addChoice("rate", RATES);
document.getElementById("totals").textContent = [
  counted(characters.length, "character"),
  counted(allClips.length, "clip"),
  counted(findingsOf(allClips), "finding"),
  ...(failures ? [`${failures} failed`] : []),
].join(" · ");
document.getElementById("flawed").onchange = ({ target }) => {
  for (const card of cards.values()) card.element.hidden = target.checked && !card.clip.findings.length;
};
requestAnimationFrame((now) => tick(now, now));
