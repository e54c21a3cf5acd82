// Draws the roofline plot. The only roofs are those that the user typed.

import { svg } from "../dom.js";
import { number, shortName } from "../format.js";
import { logAxis } from "./roofline-scale.js";

/** @typedef {import("../model/types.js").RooflinePoint} Point */
/** @typedef {import("./roofline-scale.js").LogAxis} LogAxis */
/** @typedef {import("./roofline-scale.js").Peaks} Peaks */

// In pixels.
const HEIGHT = 440;
const MARGIN = { left: 66, right: 24, top: 12, bottom: 44 };
const RADIUS = { least: 4, most: 20 };
const MOST_NAMED = 10;

/**
 * @param {string} name its class
 * @param {number[]} ends x and y of both
 */
function stroke(name, [x1, y1, x2, y2]) {
  return svg("line", { class: name, x1, y1, x2, y2 });
}

/**
 * @param {LogAxis} x
 * @param {LogAxis} y
 */
function grid(x, y) {
  const [left, right, bottom, top] = [x.at(x.low), x.at(x.high), y.at(y.low), y.at(y.high)];
  /** @param {LogAxis} axis */
  const between = (axis) => axis.decades.slice(0, -1)
    .flatMap((decade) => [2, 3, 4, 5, 6, 7, 8, 9].map((times) => axis.at(times * decade)));
  return [
    ...between(x).map((at) => stroke("grid minor", [at, top, at, bottom])),
    ...between(y).map((at) => stroke("grid minor", [left, at, right, at])),
    ...x.decades.flatMap((value) => [
      stroke("grid", [x.at(value), top, x.at(value), bottom]),
      svg("text", { class: "across", x: x.at(value), y: bottom + 16 }, value)]),
    ...y.decades.flatMap((value) => [
      stroke("grid", [left, y.at(value), right, y.at(value)]),
      svg("text", { class: "up", x: left - 6, y: y.at(value) + 4 }, value)]),
    svg("text", { x: (left + right) / 2, y: bottom + 36 }, "FLOP per byte from memory"),
    svg("text", { transform: `translate(14 ${(top + bottom) / 2}) rotate(-90)` },
      "GFLOP/s of one core"),
  ];
}

/**
 * @param {Peaks} peaks
 * @param {LogAxis} x
 * @param {LogAxis} y
 */
function roofs({ gflops, bandwidth }, x, y) {
  const ridge = gflops && bandwidth ? gflops / bandwidth : null;
  const parts = [];
  if (gflops) {
    const level = y.at(gflops);
    parts.push(stroke("roof", [x.at(ridge ?? x.low), level, x.at(x.high), level]),
      svg("text", { class: "roof-name", x: x.at(x.high) - 4, y: level - 6 },
        `${number(gflops)} GFLOP/s, as typed`));
  }
  if (bandwidth) {
    const ends = [Math.max(x.low, y.low / bandwidth), Math.min(ridge ?? x.high, y.high / bandwidth)]
      .flatMap((intensity) => [x.at(intensity), y.at(intensity * bandwidth)]);
    const [x1, y1, x2, y2] = ends;
    const angle = Math.atan2(y2 - y1, x2 - x1) * 180 / Math.PI;
    parts.push(stroke("roof", ends), svg("text", {
      class: "roof-name", x: -8, y: -6, transform: `translate(${x2} ${y2}) rotate(${angle})`,
    }, `${number(bandwidth)} GB/s, as typed`));
  }
  return parts;
}

/**
 * Names the largest points, where a name covers no other.
 * @param {{point: Point, cx: number, cy: number, r: number}[]} marks
 * @param {number} width
 */
function names(marks, width) {
  /** @type {{left: number, right: number, y: number}[]} */
  const taken = [];
  return marks.slice(0, MOST_NAMED).map(({ point, cx, cy, r }) => {
    const name = shortName(point.function, 32);
    const length = 7 * name.length;
    const flipped = cx + r + length > width;
    const left = flipped ? cx - r - 4 - length : cx + r + 4;
    const right = left + length;
    if (taken.some((box) => Math.abs(box.y - cy) < 14 && box.left < right && left < box.right)) {
      return null;
    }
    taken.push({ left, right, y: cy });
    const x = flipped ? right : left;
    return svg("text", { class: flipped ? "name flipped" : "name", x, y: cy + 4 }, name);
  });
}

/**
 * @param {Point[]} points by falling time, so that the small ones lie on top
 * @param {Peaks} peaks
 * @param {number} width
 */
export function drawPlot(points, peaks, width) {
  const { gflops, bandwidth } = peaks;
  const intensities = points.map((point) => point.intensity);
  const speeds = points.map((point) => point.gflops);
  // The roofs must be in sight too.
  if (gflops) speeds.push(gflops);
  if (bandwidth) speeds.push(bandwidth * Math.min(...intensities));
  if (gflops && bandwidth) intensities.push(gflops / bandwidth);
  const x = logAxis(intensities, MARGIN.left, width - MARGIN.right);
  const y = logAxis(speeds, HEIGHT - MARGIN.bottom, MARGIN.top);

  const marks = points.map((point) => ({
    point, cx: x.at(point.intensity), cy: y.at(point.gflops),
    r: Math.max(RADIUS.least, RADIUS.most * Math.sqrt(point.self_s / points[0].self_s)),
  }));
  /**
   * @param {LogAxis} axis
   * @param {number} value
   */
  const within = (axis, value) => axis.at(Math.max(axis.low, Math.min(axis.high, value)));
  const errors = marks.flatMap(({ point: p, cx, cy }) => [
    stroke("error", [within(x, p.intensity - p.intensity_error), cy,
      within(x, p.intensity + p.intensity_error), cy]),
    stroke("error", [cx, within(y, p.gflops - p.gflops_error),
      cx, within(y, p.gflops + p.gflops_error)]),
  ]);
  const circles = marks.map(({ cx, cy, r }) => svg("circle", { cx, cy, r }));
  return {
    circles,
    element: svg("svg", { width, height: HEIGHT },
      grid(x, y), roofs(peaks, x, y), circles, errors, names(marks, width)),
  };
}
