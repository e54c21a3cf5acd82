// Above every pane: what the chosen threads did over time, all together.

import { PART_HELP, describeActivity, drawActivity } from "./activity.js";
import { createBrush, timeAxis } from "./brush.js";
import { h, prepareCanvas } from "./dom.js";
import { PARTS, timeline } from "./model/index.js";
import { colour } from "./theme.js";
import { swatch } from "./widgets.js";

const HEIGHT = 52;

/**
 * @param {import("./app.js").App} app
 * @returns {import("./activity.js").Activity}
 */
function sumOfLanes({ model, selection }) {
  const { edges, lanes } = timeline(model);
  const seconds = new Float64Array((edges.length - 1) * PARTS.length);
  let threads = 0;
  for (const lane of selection.lanes ?? lanes.keys()) {
    lanes[lane].forEach((value, index) => (seconds[index] += value));
    threads += model.data.lanes[lane].threads;
  }
  return { seconds, threads };
}

/** @param {import("./app.js").App} app */
export function createStrip(app) {
  const { edges } = app.model.data;
  if (edges.length < 2) return { element: null, draw() {} };

  let activity = sumOfLanes(app);
  const canvas = h("canvas");
  const brush = createBrush(app, {
    label: "All chosen threads over time",
    describe: (bin) => describeActivity(edges, activity, bin),
  });
  const legend = h("ul", { class: "legend", "aria-label": "Kinds of time" },
    PARTS.map(({ id, label }) => h("li", { title: PART_HELP[id] }, swatch(id), label)));
  return {
    element: h("div", { class: "strip over-time" },
      legend, h("div", { class: "plot" }, canvas, brush.element), timeAxis(edges)),
    draw() {
      activity = sumOfLanes(app);
      const { context, width } = prepareCanvas(canvas, HEIGHT);
      const colours = PARTS.map(({ id }) => colour(id));
      drawActivity(context, { top: 0, width, height: HEIGHT, colours }, edges, activity);
      brush.draw();
    },
  };
}
