// <cloud-view> draws the JSON in #cloud. It needs no WebGL, which remote desktops often lack.

const FOCAL = 1.25; // In canvas heights.
const NEAR_M = 0.2;
const BACKGROUND = 0xff1c1510; // As ImageData holds it: alpha, blue, green, red.
const EDGES = [[0, 1], [1, 2], [2, 3], [3, 0], [4, 5], [5, 6], [6, 7], [7, 4], [0, 4], [1, 5], [2, 6], [3, 7], [0, 7], [3, 4]];
const HEIGHT_COLOURS = Uint32Array.from({ length: 256 }, (_, level) => {
  const [red, green, blue] = [[60, 215], [95, 225], [135, 220]].map(([low, high]) => low + ((high - low) * level) / 255);
  return 0xff000000 | (blue << 16) | (green << 8) | red;
});

const percentile = (values, share) => values.toSorted()[Math.floor(share * (values.length - 1))] ?? 0;

// The last two edges cross the front.
function corners([x, y, z, length, width, height, yaw]) {
  const [cos, sin] = [Math.cos(yaw), Math.sin(yaw)];
  return [-0.5, 0.5].flatMap((up) =>
    [[0.5, 0.5], [-0.5, 0.5], [-0.5, -0.5], [0.5, -0.5]].map(([along, across]) => [
      x + along * length * cos - across * width * sin,
      y + along * length * sin + across * width * cos,
      z + up * height,
    ]),
  );
}

class CloudView extends HTMLElement {
  connectedCallback() {
    this.canvas = this.appendChild(document.createElement("canvas"));
    this.onpointerdown = (event) => this.setPointerCapture(event.pointerId);
    this.onpointermove = (event) => event.buttons && this.drag(event);
    this.oncontextmenu = (event) => event.preventDefault();
    this.ondblclick = () => this.frame();
    this.onwheel = (event) => {
      event.preventDefault();
      this.distance *= Math.exp(event.deltaY / 600);
      this.draw();
    };
    this.reload = () => this.load();
    document.addEventListener("swapped", this.reload);
    new ResizeObserver(this.reload).observe(this);
  }

  disconnectedCallback() {
    document.removeEventListener("swapped", this.reload);
  }

  load() {
    const source = document.querySelector("#cloud");
    if (!source || !this.clientWidth) return;
    const earlier = this.scene;
    this.scene = JSON.parse(source.textContent);
    const steps = new Int16Array(Uint8Array.from(atob(this.scene.points), (letter) => letter.charCodeAt(0)).buffer);
    this.points = Float32Array.from(steps, (value) => value * this.scene.step);
    const heights = this.points.filter((_, index) => index % 48 === 2);
    [this.low, this.high] = [percentile(heights, 0.02), percentile(heights, 0.98)];
    if (!earlier) return this.frame();
    // Each frame has an origin of its own, and the view must not jump with it.
    this.target = this.target.map((value, axis) => value + this.scene.sensor[axis] - earlier.sensor[axis]);
    this.draw();
  }

  // Show all the boxes with the sensor, or else most of the points.
  frame() {
    const reach = percentile(this.points.filter((_, index) => index % 48 < 2).map(Math.abs), 0.9);
    const boxed = this.scene.boxes.flatMap(({ box }) => corners(box));
    const shown = boxed.length ? [...boxed, Math.hypot(...this.scene.sensor) < 300 ? this.scene.sensor : [0, 0, 0]] : [[-reach, -reach, 0], [reach, reach, 0]];
    const ends = [0, 1, 2].map((axis) => [Math.min, Math.max].map((end) => end(...shown.map((point) => point[axis]))));
    this.target = ends.map(([low, high]) => (low + high) / 2);
    this.distance = 1.05 * Math.max(Math.hypot(...ends.map(([low, high]) => high - low)), reach, 5);
    [this.azimuth, this.elevation] = [0.35, 0.62];
    this.draw();
  }

  drag({ movementX, movementY, shiftKey, buttons }) {
    if (shiftKey || buttons > 1) {
      const metres = this.distance / (FOCAL * this.clientHeight);
      const [cos, sin] = [Math.cos(this.azimuth), Math.sin(this.azimuth)];
      this.target[0] += metres * (movementY * cos - movementX * sin);
      this.target[1] += metres * (movementY * sin + movementX * cos);
    } else {
      this.azimuth -= movementX / 200;
      this.elevation = Math.min(Math.max(this.elevation + movementY / 200, -0.2), Math.PI / 2);
    }
    this.draw();
  }

  // To canvas pixels and depth, with x forward, y left and z up.
  projection(width, height) {
    const [cos, sin] = [Math.cos(this.azimuth), Math.sin(this.azimuth)];
    const [level, down] = [Math.cos(this.elevation), Math.sin(this.elevation)];
    const [targetX, targetY, targetZ] = this.target;
    return (x, y, z) => {
      const ahead = (x - targetX) * cos + (y - targetY) * sin;
      const left = (y - targetY) * cos - (x - targetX) * sin;
      const depth = this.distance + ahead * level - (z - targetZ) * down;
      const scale = (FOCAL * height) / depth;
      return [width / 2 - left * scale, height / 2 - (ahead * down + (z - targetZ) * level) * scale, depth];
    };
  }

  draw() {
    const ratio = Math.min(devicePixelRatio, 2);
    const [width, height] = [this.clientWidth, this.clientHeight].map((side) => Math.round(side * ratio));
    Object.assign(this.canvas, { width, height });
    const [pen, project] = [this.canvas.getContext("2d"), this.projection(width, height)];
    pen.putImageData(this.dots(project, width, height, Math.round(1.5 * ratio)), 0, 0);
    Object.assign(pen, { lineWidth: 1.5 * ratio, font: `600 ${12 * ratio}px system-ui`, textAlign: "center" });
    const taken = [];
    const write = (text, [x, y, depth]) => {
      const half = pen.measureText(text).width / 2;
      const isHidden = taken.some((one) => Math.abs(one.x - x) < one.half + half && Math.abs(one.y - y) < 13 * ratio);
      if (depth < NEAR_M || isHidden) return;
      taken.push({ x, y, half });
      pen.save();
      Object.assign(pen, { strokeStyle: "#10151c", fillStyle: "#fff", lineWidth: 3 * ratio, lineJoin: "round" });
      pen.strokeText(text, x, y);
      pen.fillText(text, x, y);
      pen.restore();
    };
    const captions = this.scene.boxes.map(({ box, colour, caption }) => {
      const ends = corners(box).map((corner) => project(...corner));
      pen.strokeStyle = colour;
      pen.beginPath();
      for (const [from, to] of EDGES.map((edge) => edge.map((corner) => ends[corner]))) {
        if (Math.min(from[2], to[2]) < NEAR_M) continue;
        pen.moveTo(from[0], from[1]);
        pen.lineTo(to[0], to[1]);
      }
      pen.stroke();
      const [x, , depth] = project(box[0], box[1], box[2]);
      return [caption, [x, Math.min(...ends.map((end) => end[1])) - 5 * ratio, depth], box[3]];
    });
    write("✚", project(...this.scene.sensor));
    // Where captions would overlap, the smallest box keeps its own, as it is the easiest to miss.
    for (const [caption, place] of captions.sort((one, other) => one[2] - other[2])) write(caption, place);
    this.dataset.drawn = `${this.points.length / 3} points, ${captions.length} boxes`;
  }

  dots(project, width, height, size) {
    const image = new ImageData(width, height);
    const pixels = new Uint32Array(image.data.buffer).fill(BACKGROUND);
    const depths = new Float32Array(width * height).fill(Infinity);
    const { points, low, high } = this;
    for (let at = 0; at < points.length; at += 3) {
      const [x, y, depth] = project(points[at], points[at + 1], points[at + 2]);
      if (!(depth > NEAR_M && x >= 0 && y >= 0 && x < width - size && y < height - size)) continue;
      const colour = HEIGHT_COLOURS[Math.min(Math.max(255 * ((points[at + 2] - low) / (high - low || 1)), 0), 255) | 0];
      for (let cell = 0; cell < size * size; cell++) {
        const pixel = ((y | 0) + ((cell / size) | 0)) * width + (x | 0) + (cell % size);
        if (depth < depths[pixel]) [depths[pixel], pixels[pixel]] = [depth, colour];
      }
    }
    return image;
  }
}

customElements.define("cloud-view", CloudView);
