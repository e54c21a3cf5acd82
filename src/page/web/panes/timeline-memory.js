// A rank's resident memory and heap over time: the mean, in a band from the least to the most.

import { positionOf } from "../activity.js";
import { createBrush, timeAxis } from "../brush.js";
import { fill, h, prepareCanvas } from "../dom.js";
import { bytes } from "../format.js";
import { colour } from "../theme.js";
import { card, empty, swatch, wholeRun } from "../widgets.js";

/** @typedef {{name: string, variable: string} & import("../model/types.js").Course} Curve */

const HEIGHT = 72;
const TALL = 110;
const HEADROOM = 6;
const BAND_OPACITY = 0.3;

/** @param {Curve} curve */
const peakOf = ({ max }) => Math.max(0, ...max.map((value) => value ?? 0));

/**
 * @param {Curve} curve
 * @param {number} bin
 */
function describe({ name, variable, ranks, sum, min, mean, max, max_rank: maxRank }, bin) {
  if (!ranks[bin]) return [h("div", {}, swatch(variable), `${name} not measured`)];
  if (ranks[bin] === 1) return [h("div", {}, swatch(variable), `${bytes(sum[bin])} ${name}`)];
  return [
    h("div", {}, swatch(variable), `${bytes(max[bin])} most ${name}, on rank ${maxRank[bin]}`),
    h("div", { class: "muted" },
      `${bytes(mean[bin])} mean, ${bytes(min[bin])} least, ${bytes(sum[bin])} in all`),
  ];
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {Curve} curve
 * @param {number[]} xs of the edges
 * @param {(value: number | null) => number} y
 */
function drawCurve(context, { variable, min, mean, max }, xs, y) {
  context.fillStyle = context.strokeStyle = colour(variable);
  context.lineWidth = 2;
  context.globalAlpha = BAND_OPACITY;
  context.beginPath();
  mean.forEach((value, bin) => {
    if (value === null) return;
    context.fillRect(xs[bin], y(max[bin]), xs[bin + 1] - xs[bin], y(min[bin]) - y(max[bin]));
    context[mean[bin - 1] == null ? "moveTo" : "lineTo"](xs[bin], y(value));
    context.lineTo(xs[bin + 1], y(value));
  });
  context.globalAlpha = 1;
  context.stroke();
}

/**
 * @param {import("../app.js").App} app
 * @param {boolean} [alone] no chart under it has an axis of time
 */
export function createMemory(app, alone = false) {
  const { edges, memory, run } = app.model.data;
  const curves = [
    { name: "resident", variable: "accent", ...memory.resident },
    { name: "heap", variable: "heap", ...memory.heap },
  ].filter(peakOf);
  if (!curves.length) {
    const why = run.region === null ? "Memory was not measured."
      : "Memory over time is not kept by region; a page made without --region has it.";
    return { element: card("Memory", empty(why)), draw() {} };
  }

  const peak = Math.max(...curves.map(peakOf));
  const height = curves.length > 1 ? TALL : HEIGHT;
  const canvas = h("canvas");
  const badge = h("span");
  const brush = createBrush(app, {
    label: "Memory over time",
    describe: (bin) => curves.flatMap((curve) => describe(curve, bin)),
  });

  function draw() {
    fill(badge, wholeRun(app, { range: true, node: true, metric: true }));
    brush.draw();
    const { context, width } = prepareCanvas(canvas, height);
    const xs = edges.map((edge) => Math.round(width * positionOf(edges, edge)));
    /** @param {number | null} value */
    const y = (value) => height - ((height - HEADROOM) * (value ?? 0)) / peak;
    for (const curve of curves) drawCurve(context, curve, xs, y);
  }

  const element = h("section", { class: "card over-time memory" },
    h("div", {},
      h("h2", {}, "Memory", badge),
      h("p", { class: "note" },
        curves.map(({ name, variable }) => [swatch(variable), `${name} on a rank`, h("br")]),
        run.ranks > 1 && "Mean, and least to most")),
    h("div", { class: "plot" }, canvas, brush.element,
      h("span", { class: "peak" }, bytes(peak)), h("span", { class: "zero" }, "0")),
    alone && timeAxis(edges));
  return { element, draw };
}
