// The flame graph. To zoom is to choose a call path, which the other panes then follow.

import { fill, h } from "../dom.js";
import { percent, plural, shortName } from "../format.js";
import { basis, byNode, nodeLine } from "../model/index.js";
import { card, empty, link, sourceLink, swatch } from "../widgets.js";
import { byKindOfTime, byModule } from "./flame-colours.js";
import { createGraph } from "./flame-graph.js";
import { findMatches, pathTo, sumOver } from "./flame-layout.js";
import { chosenMetric, nodeLabel, perRank, wholeOf } from "./flame-words.js";

/** @typedef {import("../app.js").App} App */
/** @typedef {import("./flame-layout.js").Box} Box */

const MOST_CRUMBS = 7;
const HELP = "Callees are under their caller, the largest first; the room left free is the " +
  "caller's own time. A click zooms, and the other panes follow. Keys: arrows move, Enter " +
  "zooms in, Backspace out, Home to the top, and s opens the source.";

/**
 * What does not change with a zoom or a search.
 * @param {App} app
 */
function measure(app) {
  const selection = { ...app.selection, node: null };
  return {
    selection,
    metric: chosenMetric(app),
    basis: basis(app.model, selection),
    values: byNode(app.model, selection),
    kinds: byKindOfTime(app.model, selection),
  };
}

/**
 * @param {App} app
 * @param {(node: number) => void} zoom
 */
function crumbs({ model, selection }, zoom) {
  const path = pathTo(model.tree, selection.node ?? 0);
  const hidden = path.splice(1, Math.max(0, path.length - MOST_CRUMBS));
  const items = path.map((node, index) => {
    const label = nodeLabel(model, node);
    const short = shortName(label, 36);
    return h("li", {}, index < path.length - 1 ? link(short, () => zoom(node), label) : short);
  });
  if (hidden.length) {
    const more = link(plural(hidden.length, "caller"), () => zoom(hidden[hidden.length - 1]));
    items.splice(1, 0, h("li", {}, more));
  }
  return items;
}

/**
 * @param {HTMLElement} root
 * @param {App} app
 */
function mount(root, app) {
  const { model } = app;
  const modules = byModule(model);
  const names = model.data.functions.map(({ label }) => label.toLowerCase());
  let state = measure(app);
  /** @type {number[]} */
  let found = [];

  /** @param {number} node */
  function zoom(node) {
    app.select({ node: node || null });
    // A crumb that had the focus is gone.
    if (document.activeElement !== search) graph.element.focus({ preventScroll: true });
    if (graph.element.getBoundingClientRect().top < head.getBoundingClientRect().bottom) {
      root.scrollIntoView();
    }
  }

  /** @param {number} value */
  function amount(value) {
    const share = percent(value / (state.values?.total[0] ?? NaN));
    return `${share}, ${perRank(state.metric, value, state.basis.ranks)} per rank`;
  }

  /** @param {Box} box */
  function describe({ nodes, merged }) {
    if (!state.values) return [];
    const [node] = nodes;
    const { total, self } = state.values;
    const module = !merged && node > 0 && model.data.functions[model.tree.func[node]].module;
    const name = merged ? `${plural(nodes.length, "callee")} not drawn at this zoom`
      : shortName(nodeLabel(model, node), 400);
    return [
      h("div", { class: "flame-name", title: name }, h("b", {}, name)),
      h("div", { class: "flame-figures" },
        h("span", { "data-key": "total" }, `Total ${amount(sumOver(total, nodes))}`),
        !merged && node > 0 && h("span", { "data-key": "self" }, `Self ${amount(self[node])}`),
        module && h("span", { class: "muted" }, module)),
    ];
  }

  /** @param {Box} box */
  function point(box) {
    const [node] = box.nodes;
    fill(readout, describe(box));
    if (box.merged || !node) return;
    const spot = nodeLine(model, state.selection, node);
    readout.lastElementChild?.append(
      sourceLink(app, spot?.file, spot?.line) ?? h("span", { class: "muted" }, "no source line"));
  }

  /** @param {number} node */
  function showSource(node) {
    const spot = nodeLine(model, state.selection, node);
    if (spot) app.showSource(spot);
  }

  /** @param {KeyboardEvent} event */
  function searchKey(event) {
    if (event.key === "Enter" && found.length) {
      zoom(found[(found.indexOf(app.selection.node ?? 0) + 1) % found.length]);
    } else if (event.key === "Escape" && search.value) {
      search.value = "";
      draw();
    } else return;
    event.preventDefault();
  }

  /** @param {Float64Array} total */
  function runSearch(total) {
    const text = search.value.trim().toLowerCase();
    if (!text) return null;
    const matches = findMatches(model.tree, total, names.map((name) => name.includes(text)));
    const value = matches.within[0];
    found = matches.outermost;
    fill(result, !found.length ? "No function matches." : [
      h("b", {}, percent(value / total[0])), ` of ${wholeOf(state.metric)}, `,
      `${perRank(state.metric, value, state.basis.ranks)} per rank, `,
      `in ${plural(found.length, "call path")}. Enter zooms to the next.`]);
    return matches;
  }

  function draw() {
    const { range, lanes, metric, node } = app.selection;
    const old = state.selection;
    if (range !== old.range || lanes !== old.lanes || metric !== old.metric) state = measure(app);
    const total = state.values?.total;
    const top = node ?? 0;
    const colouring = colours.value === "module" ? modules : state.kinds;
    found = [];
    fill(result);
    fill(trail, crumbs(app, zoom));
    fill(legend, h("span", { class: "muted" }, colouring.meaning), colouring.legend.map(
      ({ label, variable }) => h("span", {}, swatch(variable), label)));
    graph.element.hidden = readout.hidden = legend.hidden = !total?.[top];
    fill(nothing, !total?.[top] && empty(state.basis.reason ??
      `${top ? "This call path" : "The selection"} has none of ${wholeOf(state.metric)}.`));
    if (total?.[top]) graph.draw({ total, top, colouring, matches: runSearch(total) });
  }

  const search = h("input", {
    type: "search", placeholder: "Search functions", "aria-label": "Search functions",
    spellcheck: "false", oninput: draw, onkeydown: searchKey,
  });
  const colours = h("select", { onchange: draw },
    h("option", { value: "kind" }, "kind of time"), h("option", { value: "module" }, "module"));
  const result = h("span", { class: "flame-result", role: "status" });
  const legend = h("div", { class: "flame-legend" });
  const trail = h("ol", { class: "flame-crumbs", "aria-label": "Callers of the top frame" });
  const readout = h("div", { class: "flame-readout", role: "status" });
  const head = h("div", { class: "flame-head" }, trail, readout);
  const nothing = h("div");
  const graph = createGraph(model, { zoom, showSource, point, describe });
  fill(root, card("Flame graph",
    h("div", { class: "toolbar" }, search, result),
    h("div", { class: "toolbar" }, h("label", {}, "Colour by ", colours), legend),
    head, graph.element, nothing, h("p", { class: "note" }, HELP)));
  return draw;
}

/** @type {import("../app.js").Pane} */
export const flamePane = { id: "flame", title: "Flame graph", mount };
