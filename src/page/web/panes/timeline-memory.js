// Resident memory of a rank over time: the mean, in a band from the least to the most.

import { positionOf } from "../activity.js";
import { createBrush } from "../brush.js";
import { fill, h, prepareCanvas } from "../dom.js";
import { bytes } from "../format.js";
import { colour } from "../theme.js";
import { card, empty, wholeRun } from "../widgets.js";

const HEIGHT = 72;
const HEADROOM = 6;

/**
 * @param {import("../model/types.js").Memory} memory
 * @param {number} bin
 */
function describe(memory, bin) {
  const ranks = memory.ranks[bin];
  if (!ranks) return "not measured";
  const lines = ranks === 1 ? [`${bytes(memory.rss_bytes[bin])} resident`] : [
    `${bytes(memory.max_rss_bytes[bin])} most, on rank ${memory.max_rank[bin]}`,
    `${bytes(memory.mean_rss_bytes[bin])} mean`,
    `${bytes(memory.min_rss_bytes[bin])} least`,
    `${bytes(memory.rss_bytes[bin])} in all`,
  ];
  return lines.map((line) => h("div", {}, line));
}

/** @param {import("../app.js").App} app */
export function createMemory(app) {
  const { edges, memory, run } = app.model.data;
  const peak = Math.max(0, ...memory.max_rss_bytes.map((value) => value ?? 0));
  if (!peak) return { element: card("Memory", empty("Memory was not measured.")), draw() {} };

  const canvas = h("canvas");
  const badge = h("span");
  const brush = createBrush(app, {
    label: "Memory over time",
    describe: (bin) => describe(memory, bin),
  });

  function draw() {
    fill(badge, wholeRun(app, { range: true, node: true, metric: true }));
    brush.draw();
    const { context, width } = prepareCanvas(canvas, HEIGHT);
    const xs = edges.map((edge) => Math.round(width * positionOf(edges, edge)));
    /** @param {number | null} value */
    const y = (value) => HEIGHT - ((HEIGHT - HEADROOM) * (value ?? 0)) / peak;
    context.fillStyle = colour("bar");
    context.strokeStyle = colour("accent");
    context.lineWidth = 2;
    memory.mean_rss_bytes.forEach((mean, bin) => {
      if (mean === null) return;
      const [top, bottom] = [y(memory.max_rss_bytes[bin]), y(memory.min_rss_bytes[bin])];
      context.fillRect(xs[bin], top, xs[bin + 1] - xs[bin], bottom - top);
      context[memory.mean_rss_bytes[bin - 1] == null ? "moveTo" : "lineTo"](xs[bin], y(mean));
      context.lineTo(xs[bin + 1], y(mean));
    });
    context.stroke();
  }

  const element = h("section", { class: "card over-time memory" },
    h("div", {},
      h("h2", {}, "Memory", badge),
      h("p", { class: "note" }, "Resident on a rank", run.ranks > 1 && [h("br"),
        "Mean, and least to most"])),
    h("div", { class: "plot" }, canvas, brush.element,
      h("span", { class: "peak" }, bytes(peak)), h("span", { class: "zero" }, "0")));
  return { element, draw };
}
