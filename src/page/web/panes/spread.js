// Metric, call path and place side by side: each shows the spread of what the other two choose.

import { fill, h } from "../dom.js";
import { shortName } from "../format.js";
import { basis, byMetric } from "../model/index.js";
import { placeWords } from "../options.js";
import { card, link, swatch } from "../widgets.js";
import { chosenMetric, nodeLabel, perRank } from "./flame-words.js";
import { createPaths } from "./spread-paths.js";
import { createPlaces } from "./spread-places.js";
import { createTree } from "./spread-tree.js";

/** @typedef {import("../app.js").App} App */

/** @param {App} app */
function createMetrics(app) {
  const { model } = app;
  const { metrics } = model;
  const ids = metrics.map((_, id) => id);
  const parts = ids.filter((id) => metrics[id].kind === "part");
  const view = createTree({
    label: "Metrics", open: new Set([0]), toggled() {},
    choose: (id) => app.select({ metric: metrics[id].id }),
  });

  /** @param {boolean} own only the chosen call path's own part */
  function draw(own) {
    const values = byMetric(model, app.selection, own);
    const { ranks } = basis(model, app.selection);
    view.draw(ids.filter((id) => !parts.includes(id)), (id) => {
      const metric = metrics[id];
      const value = values[id];
      const share = metric.kind !== "event" && value !== null && values[0]
        ? value / values[0] : null;
      return {
        label: metric.label, selected: metric.id === app.selection.metric,
        children: metric.kind === "time" ? parts : [],
        icon: metric.kind === "part" && swatch(metric.id),
        amount: perRank(metric, value, ranks), share, bar: share ?? 0,
      };
    });
  }

  return { element: view.element, draw };
}

/**
 * @param {HTMLElement} root
 * @param {App} app
 */
function mount(root, app) {
  const metrics = createMetrics(app);
  const paths = createPaths(app, draw);
  const places = createPlaces(app, draw);
  const captions = [0, 1, 2].map(() => h("p", { class: "spread-caption" }));
  const onlyOwn = h("p", { class: "spread-own" }, "The chosen path is open, so this is only its ",
    "self part. ", link("Include its callees", paths.close));
  const help = h("p", { class: "note" });

  function draw() {
    const own = paths.settle();
    const node = app.selection.node ?? 0;
    const name = shortName(nodeLabel(app.model, node), 40);
    const path = node ? `${name}, ${own ? "self only" : "with callees"}` : "all call paths";
    const metric = chosenMetric(app).label;
    const { lanes } = app.selection;
    const place = lanes ? placeWords(app.model, lanes) : "all ranks";
    [[path, place], [metric, place], [metric, path]].forEach(([first, second], index) => {
      fill(captions[index], h("b", {}, first), " · ", h("b", {}, second));
      captions[index].title = `${first} · ${second}`;
    });
    onlyOwn.hidden = !own;
    metrics.draw(own);
    paths.draw();
    places.draw(own);
    const { reason } = basis(app.model, app.selection);
    fill(help, reason && h("span", { class: "badge" }, reason),
      " Choose a row in any two, and the third shows the spread. Amounts are means per rank. ",
      "Keys: arrows move, open and close; Enter chooses.");
  }

  fill(root, h("div", { class: "spread" },
    card("Metric", captions[0], metrics.element,
      app.model.ioGap && h("p", { class: "note" }, app.model.ioGap)),
    card("Call path", captions[1], paths.element),
    card("Node, rank and thread", captions[2], onlyOwn, places.element)), help);
  return draw;
}

/** @type {import("../app.js").Pane} */
export const spreadPane = { id: "spread", title: "Spread", mount };
