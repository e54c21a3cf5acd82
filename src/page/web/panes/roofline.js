// Each function's speed against its arithmetic intensity. A profile holds no peaks of the machine.

import { fill, h, set } from "../dom.js";
import { number, percent, shortName } from "../format.js";
import { roofline } from "../model/index.js";
import { createTable } from "../table.js";
import { bar, card, empty, wholeRun } from "../widgets.js";
import { drawPlot } from "./roofline-plot.js";
import { roofAt } from "./roofline-scale.js";

/** @typedef {import("../app.js").App} App */
/** @typedef {import("../model/types.js").RooflinePoint} Point */
/** @typedef {import("./roofline-scale.js").Peaks} Peaks */

/** Of a peak. Far beyond any core, and it keeps the axes legible. */
const LIMITS = { min: 0.001, max: 1e6 };
/** @type {Record<string, number>} */
const MOVES = { ArrowRight: 1, ArrowDown: 1, ArrowLeft: -1, ArrowUp: -1 };
const CAVEAT = "A circle's area is the function's own time, and the crosses are one standard " +
  "error. The bytes are an estimate of reads only, so intensities can be too high. Functions " +
  "with too few samples of either counter are left out. Arrows move among the points, and Enter " +
  "opens the source.";

/**
 * @param {Peaks} peaks
 * @param {Point} point
 */
function shareOfRoof(peaks, point) {
  const roof = roofAt(peaks, point.intensity);
  return roof && point.gflops / roof.gflops;
}

/**
 * @param {Peaks} peaks
 * @returns {import("../table.js").Column<Point>[]}
 */
function columnsOf(peaks) {
  return [
    { key: "share", title: "Share", help: "Of all thread time",
      show: (share) => bar(share, percent(share)) },
    { key: "function", title: "Function", text: true, show: (name) => shortName(name) },
    { key: "gflops", title: "GFLOP/s", show: number },
    { key: "intensity", title: "FLOP/byte", show: number },
    { key: "bandwidth", title: "GB/s", value: (p) => p.gflops / p.intensity, show: number },
    { key: "of_roof", title: "Of the roof", help: "Needs both peaks",
      value: (point) => shareOfRoof(peaks, point), show: (share) => percent(share, 0) },
    { key: "limit", title: "Roof there", value: (p) => roofAt(peaks, p.intensity)?.limit },
  ];
}

/**
 * @param {Peaks} peaks
 * @param {Point[]} points
 */
function advice({ gflops, bandwidth }, points) {
  const above = points.some((point) => point.gflops > (gflops ?? Infinity) ||
    point.gflops / point.intensity > (bandwidth ?? Infinity));
  if (above) return "Some points are above the roof: a peak is too low, or a counter is off.";
  if (gflops && bandwidth) return `The roofs meet at ${number(gflops / bandwidth)} FLOP/byte.`;
  return "The profile has no peaks. For roofs, type a node's peaks divided by the cores in use.";
}

/**
 * @param {HTMLElement} root
 * @param {App} app
 */
function mount(root, app) {
  const found = roofline(app.model);
  const points = [...found.points].sort((a, b) => b.self_s - a.self_s);
  if (!points.length) {
    fill(root, card("Roofline", empty(found.reason)));
    return () => {};
  }
  /** @type {Peaks} */
  const peaks = { gflops: null, bandwidth: null };
  /** @type {SVGElement[]} */
  let circles = [];
  let cursor = 0;

  /** @param {Point} point */
  const open = (point) => app.showSource({ function: point.function });

  /** @param {number} index */
  function moveTo(index) {
    cursor = Math.max(0, Math.min(points.length - 1, index));
    const point = points[cursor];
    circles.forEach((circle, at) => circle.classList.toggle("cursor", at === cursor));
    fill(readout, h("b", {}, shortName(point.function, 100)), h("div", {},
      `${percent(point.share)} of the time, `,
      `${number(point.gflops)} GFLOP/s ± ${percent(point.gflops_error / point.gflops, 0)}, `,
      `${number(point.intensity)} FLOP/byte `,
      `± ${percent(point.intensity_error / point.intensity, 0)}`));
  }

  /** @param {KeyboardEvent} event */
  function onkeydown(event) {
    if (event.key in MOVES && !event.altKey) moveTo(cursor + MOVES[event.key]);
    else if (event.key === "Enter") open(points[cursor]);
    else return;
    event.preventDefault();
  }

  /**
   * @param {keyof Peaks} key
   * @param {string} label
   */
  function peakField(key, label) {
    const input = h("input", { type: "number", step: "any", ...LIMITS });
    input.addEventListener("input", () => {
      peaks[key] = input.value && input.validity.valid ? input.valueAsNumber : null;
      set(input, { "aria-invalid": !input.validity.valid });
      draw();
    });
    return h("label", {}, label, " ", input);
  }

  function draw() {
    const plot = drawPlot(points, peaks, Math.max(frame.clientWidth, 300));
    circles = plot.circles;
    circles.forEach((circle, at) => set(circle, {
      onmousemove: () => moveTo(at), onclick: () => open(points[at]),
    }));
    fill(frame, plot.element);
    moveTo(cursor);
    table.setRows(points);
    fill(hint, advice(peaks, points));
    fill(badge, wholeRun(app));
  }

  const table = createTable({
    label: "Roofline points", columns: columnsOf(peaks), sort: "share", activate: open, limit: 20,
  });
  const frame = h("div", {
    class: "roofline", tabindex: 0, role: "application", "aria-label": "Roofline plot", onkeydown,
  });
  const readout = h("div", { class: "roofline-readout", role: "status" });
  const hint = h("span", { class: "roofline-hint muted", role: "status" });
  const badge = h("span");
  fill(root,
    card(["Roofline", badge],
      h("div", { class: "toolbar roofline-peaks" }, peakField("gflops", "Peak GFLOP/s per core"),
        peakField("bandwidth", "Peak GB/s per core"), hint),
      readout, frame, h("p", { class: "note" }, CAVEAT)),
    card("Functions", table.element));
  return draw;
}

/** @type {import("../app.js").Pane} */
export const rooflinePane = { id: "roofline", title: "Roofline", mount };
