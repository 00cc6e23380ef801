"use strict";
const KEY = JSON.parse(document.getElementById("key").textContent);
const MARK = "rgb(255 45 85)";
const MOST_SCREEN_PIXELS = 48;
const ARROWS = { ArrowLeft: [1, 0], ArrowRight: [-1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };
const colourOf = (label) => KEY.colours[label % KEY.colours.length];
const number = (value) => value.toLocaleString("en");

async function inflate(text) {
  const bytes = Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0));
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
  return new Uint8Array(await new Response(stream).arrayBuffer());
}

// Four canvases that zoom and move together. A pixel is its place in reading order.
class Viewer {
  constructor(section) {
    this.find = (name) => section.querySelector(name);
    this.section = section;
    this.view = JSON.parse(this.find("script").textContent);
    this.canvases = [...section.querySelectorAll("canvas")];
    this.photo = Object.assign(new Image(), { src: this.view.photo });
    this.last = inflate(this.view.frames.at(-1));
    this.marked = null;
    this.centre = [0, 0];
    this.pointers = new Map();
    this.fit();
    this.listen();
    this.showFrame();
  }

  listen() {
    const actions = {
      previous: () => this.visit(-1),
      next: () => this.visit(1),
      in: () => this.zoomBy(2),
      out: () => this.zoomBy(0.5),
      fit: () => this.fit(),
    };
    for (const name in actions) this.find(`.${name}`).onclick = actions[name];
    this.find(".iteration").oninput = () => this.showFrame();
    this.find(".stage").onkeydown = (event) => {
      if (event.ctrlKey || event.metaKey || event.altKey || event.target.matches("input")) return;
      const action = actions[{ p: "previous", n: "next", "+": "in", "=": "in", "-": "out", 0: "fit" }[event.key]];
      if (action) action();
      else if (ARROWS[event.key] && this.zoom > 1) this.drag(...ARROWS[event.key].map((step) => 40 * step));
      else return;
      event.preventDefault();
    };
    for (const canvas of this.canvases) {
      // A plain wheel is left to the page. A touchpad's pinch comes as a wheel with Ctrl.
      canvas.onwheel = (event) => {
        if (!event.ctrlKey && !event.metaKey) return;
        event.preventDefault();
        this.zoomBy(2 ** (-Math.max(-50, Math.min(event.deltaY, 50)) / 100), this.under(event));
      };
      canvas.onpointerdown = (event) => {
        canvas.setPointerCapture(event.pointerId);
        this.pointers.set(event.pointerId, event);
        this.travelled = 0;
      };
      canvas.onpointermove = (event) => this.follow(event);
      canvas.onpointerup = canvas.onpointercancel = (event) => this.pointers.delete(event.pointerId);
      canvas.onpointerleave = () => this.describe(null);
      canvas.onclick = (event) => this.travelled < 6 && this.mark(this.pixelUnder(event));
    }
    new ResizeObserver(() => this.moveTo(...this.centre)).observe(this.canvases[0]);
  }

  // A pointer that is up reads labels, one that is down drags, and two pinch.
  follow(event) {
    const before = this.pointers.get(event.pointerId);
    if (!before) return this.describe(this.pixelUnder(event));
    const other = [...this.pointers.values()].find((each) => each !== before);
    const apart = (a, b) => Math.max(1, Math.hypot(a.clientX - b.clientX, a.clientY - b.clientY));
    this.pointers.set(event.pointerId, event);
    this.travelled += apart(event, before);
    if (other) this.zoomBy(apart(event, other) / apart(before, other), this.under(other));
    else this.drag(event.clientX - before.clientX, event.clientY - before.clientY);
  }

  async showFrame() {
    const slider = this.find(".iteration"), index = slider.valueAsNumber, { frames, captions } = this.view;
    const [last, change] = await Promise.all([this.last, inflate(frames[index]), this.photo.decode()]);
    if (index !== slider.valueAsNumber) return;
    const frame = index === frames.length - 1 ? last : change.map((byte, at) => byte ^ last[at]);
    this.float = frame.subarray(0, frame.length / 2);
    this.fixed = frame.subarray(frame.length / 2);
    this.differences = [];
    this.float.forEach((label, at) => label !== this.fixed[at] && this.differences.push(at));
    this.layers = { float: this.coloured(this.float), fixed: this.coloured(this.fixed) };
    this.find(".caption").value = `${captions[index]}: ${number(this.differences.length)} differ`;
    this.find(".previous").disabled = this.find(".next").disabled = !this.differences.length;
    this.mark(this.marked);
  }

  coloured(labels) {
    const { width, height } = this.view, pixels = new ImageData(width, height);
    const bytes = this.view.labels.flatMap((label) => `${colourOf(label)}ff`.match(/\w\w/g).map((hex) => parseInt(hex, 16)));
    const colours = new Uint32Array(Uint8Array.from(bytes).buffer), words = new Uint32Array(pixels.data.buffer);
    labels.forEach((label, at) => (words[at] = colours[label]));
    const layer = new OffscreenCanvas(width, height);
    layer.getContext("2d").putImageData(pixels, 0, 0);
    return layer;
  }

  // Screen pixels for each of the image's.
  get scale() {
    const canvas = this.canvases[0];
    return this.zoom * Math.min(canvas.clientWidth / this.view.width, canvas.clientHeight / this.view.height);
  }

  position(pixel) {
    return [pixel % this.view.width, Math.floor(pixel / this.view.width)];
  }

  under(event) {
    const box = event.target.getBoundingClientRect();
    const offsets = [event.clientX - box.left - box.width / 2, event.clientY - box.top - box.height / 2];
    return offsets.map((offset, axis) => this.centre[axis] + offset / this.scale);
  }

  pixelUnder(event) {
    const [x, y] = this.under(event).map(Math.floor), { width, height } = this.view;
    return x >= 0 && y >= 0 && x < width && y < height ? y * width + x : null;
  }

  fit() {
    this.zoom = 1;
    this.moveTo(0, 0);
  }

  zoomBy(factor, pivot = this.marked === null ? this.centre : this.position(this.marked).map((at) => at + 0.5)) {
    const before = this.zoom;
    this.zoom = Math.max(1, before * Math.min(factor, MOST_SCREEN_PIXELS / this.scale));
    this.moveTo(...pivot.map((at, axis) => at + ((this.centre[axis] - at) * before) / this.zoom));
  }

  drag(across, down) {
    this.moveTo(this.centre[0] - across / this.scale, this.centre[1] - down / this.scale);
  }

  moveTo(x, y) {
    if (!this.scale) return; // It has no size while it is hidden.
    const within = (at, size, shown) => {
      const margin = Math.min(size, shown / this.scale) / 2;
      return Math.min(Math.max(at, margin), size - margin);
    };
    const canvas = this.canvases[0];
    this.centre = [within(x, this.view.width, canvas.clientWidth), within(y, this.view.height, canvas.clientHeight)];
    this.draw();
  }

  // The next or the previous difference from the marked pixel, round and round.
  visit(step) {
    const all = this.differences;
    if (!all?.length) return;
    if (step > 0) this.mark(all.find((at) => at > (this.marked ?? -1)) ?? all[0]);
    else this.mark(all.findLast((at) => at < (this.marked ?? Infinity)) ?? all.at(-1));
    this.zoom *= Math.max(1, 12 / this.scale);
    this.moveTo(...this.position(this.marked).map((at) => at + 0.5));
    this.find(".stage").scrollIntoView({ block: "nearest" });
  }

  mark(pixel) {
    this.marked = pixel;
    const place = this.differences.indexOf(pixel) + 1;
    this.find(".place").value = `${place ? number(place) : "–"} of ${number(this.differences.length)}`;
    this.describe(null);
    this.draw();
  }

  // The labels under the pointer, or else those of the marked pixel.
  describe(hovered) {
    const pixel = hovered ?? this.marked, readout = this.find(".pointer");
    if (!this.layers || pixel === null) return readout.replaceChildren();
    const [x, y] = this.position(pixel);
    const part = (tag, properties) => Object.assign(document.createElement(tag), properties);
    const label = (value) => [
      part("i", { className: "swatch", style: `background: ${colourOf(value)}` }),
      part("bdi", { textContent: KEY.names[value] ?? `class ${value}` }),
    ];
    const where = `x ${this.view.left + x}, y ${this.view.top + y}`;
    const [float, fixed] = [this.float, this.fixed].map((classes) => label(this.view.labels[classes[pixel]]));
    readout.replaceChildren(`${where}: float `, ...float, ", fixed ", ...fixed);
  }

  draw() {
    if (!this.layers || !this.scale) return;
    const sharpness = Math.max(2, devicePixelRatio), scale = this.scale * sharpness; // Sharp enough to print.
    for (const canvas of this.canvases) {
      canvas.width = canvas.clientWidth * sharpness;
      canvas.height = canvas.clientHeight * sharpness;
      const pen = canvas.getContext("2d");
      const [left, top] = [canvas.width, canvas.height].map((size, axis) => size / 2 - this.centre[axis] * scale);
      pen.setTransform(scale, 0, 0, scale, left, top);
      pen.imageSmoothingEnabled = scale < 1;
      pen.drawImage(this.layers[canvas.className] ?? this.photo, 0, 0);
      if (canvas.className === "differences") this.drawDifferences(pen, Math.max(1, 2 / this.scale));
      if (this.marked !== null) this.drawRing(pen, ...this.position(this.marked));
    }
    this.section.dataset.zoom = this.zoom;
  }

  // `side` keeps a lone pixel visible when the image is shrunk.
  drawDifferences(pen, side) {
    const { width, height } = this.view, shift = (1 - side) / 2;
    pen.fillStyle = "grey";
    pen.globalCompositeOperation = "saturation";
    pen.fillRect(0, 0, width, height);
    pen.globalCompositeOperation = "source-over";
    pen.fillStyle = "rgb(255 255 255 / 65%)";
    pen.fillRect(0, 0, width, height);
    pen.fillStyle = MARK;
    for (const at of this.differences) pen.fillRect((at % width) + shift, Math.floor(at / width) + shift, side, side);
  }

  // White on black shows on any colour.
  drawRing(pen, x, y) {
    pen.arc(x + 0.5, y + 0.5, 0.71 + 5 / this.scale, 0, 2 * Math.PI);
    for (const [colour, width] of [["black", 5], ["white", 2]]) {
      Object.assign(pen, { strokeStyle: colour, lineWidth: width / this.scale }).stroke();
    }
  }
}
