// Above every pane: what the chosen threads did over time, all together.

import { activityOf, describeActivity, drawActivity, paintsFor, partHelp } from "./activity.js";
import { createBrush, timeAxis } from "./brush.js";
import { h, prepareCanvas } from "./dom.js";
import { swatch } from "./widgets.js";

const HEIGHT = 52;

/** @param {import("./app.js").App} app */
export function createStrip(app) {
  const { model } = app;
  const { edges, lanes } = model.data;
  if (edges.length < 2) return { element: null, draw() {} };

  const sumOfLanes = () => activityOf(model, app.selection.lanes ?? lanes.keys());
  let activity = sumOfLanes();
  const canvas = h("canvas");
  const brush = createBrush(app, {
    label: "All chosen threads over time",
    describe: (bin) => describeActivity(model, activity, bin),
  });
  const legend = h("ul", { class: "legend", "aria-label": "Kinds of time" },
    model.metrics.filter(({ kind }) => kind === "part").map(({ id, label }) =>
      h("li", { title: partHelp(model, id) }, swatch(id), label)),
    model.leftOut && h("li", { title: "In no figure of time" }, swatch("stripes"), model.leftOut));
  return {
    element: h("div", { class: "strip over-time" },
      legend, h("div", { class: "plot" }, canvas, brush.element), timeAxis(edges)),
    draw() {
      activity = sumOfLanes();
      const { context, width } = prepareCanvas(canvas, HEIGHT);
      const box = { top: 0, width, height: HEIGHT, ...paintsFor(context) };
      drawActivity(context, box, edges, activity);
      brush.draw();
    },
  };
}
