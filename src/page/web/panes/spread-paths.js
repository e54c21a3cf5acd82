// The spread over call paths. A closed row has its callees' part too, and an open one only its own.

import { fill, h } from "../dom.js";
import { basis, byNode, nodeLine } from "../model/index.js";
import { sourceLink } from "../widgets.js";
import { calleesOf, pathTo } from "./flame-layout.js";
import { chosenMetric, nodeLabel, perRank } from "./flame-words.js";
import { createTree } from "./spread-tree.js";

/** A new metric opens the paths whose callees have this much of all that has a stack. */
const HOT = 1 / 3;
const DEEPEST_OPENED = 16;

/** @param {import("../app.js").App} app */
function hotPaths({ model, selection }) {
  const { tree } = model;
  const values = byNode(model, selection);
  if (!values) return [];
  /** @param {number} node */
  const called = (node) => values.total[node] - values.self[node];
  // Idle workers and waiting for a CPU have no callees, and would dilute the rest.
  const whole = tree.children[0].reduce((sum, node) => sum + called(node), 0);
  return [...values.total.keys()]
    .filter((node) => called(node) > HOT * whole && tree.depth[node] < DEEPEST_OPENED);
}

/**
 * @param {import("../app.js").App} app
 * @param {() => void} toggled
 */
export function createPaths(app, toggled) {
  const { model } = app;
  const { tree } = model;
  const open = new Set([0]);
  const view = createTree({
    label: "Call paths", open, toggled, choose: (node) => app.select({ node: node || null }),
  });
  const foot = h("p", { class: "note" });
  let revealed = 0;
  let openedFor = "";

  /** @param {number} node */
  const isOwn = (node) => node > 0 && open.has(node) && tree.children[node].length > 0;

  /**
   * A path that was chosen in another pane is shown as it was meant there: with its callees.
   * @param {number} node
   */
  function uncover(node) {
    pathTo(tree, node).forEach((step) => open.add(step));
    if (node) open.delete(node);
  }

  return {
    element: h("div", {}, view.element, foot),
    /** Whether the chosen path stands for its own time alone. Call it before drawing. */
    settle() {
      const node = app.selection.node ?? 0;
      if (openedFor !== app.selection.metric) {
        openedFor = app.selection.metric;
        // To open the chosen path would change what it stands for.
        for (const hot of hotPaths(app)) if (hot !== node) open.add(hot);
      }
      if (node !== revealed && !view.element.contains(document.activeElement)) uncover(node);
      return isOwn(node);
    },
    /** Closes the chosen path, so that it has its callees too. */
    close() {
      open.delete(app.selection.node ?? 0);
      toggled();
      view.focus(app.selection.node ?? 0);
    },
    draw() {
      const { selection } = app;
      const chosen = selection.node ?? 0;
      const metric = chosenMetric(app);
      const values = byNode(model, selection);
      const { ranks } = basis(model, selection);
      const kept = new Set(pathTo(tree, chosen));
      view.draw([0], (node) => {
        const value = values && (isOwn(node) ? values.self : values.total)[node];
        const whole = values?.total[0];
        const share = value !== null && whole ? value / whole : null;
        const busy = values ? calleesOf(tree, values.total, node) : [];
        const idle = tree.children[node].filter((id) => kept.has(id) && !values?.total[id]);
        return {
          label: nodeLabel(model, node), selected: node === chosen, children: [...busy, ...idle],
          amount: perRank(metric, value, ranks), share, scope: isOwn(node) ? "self" : "total",
          bar: share ?? 0, reach: values && whole ? values.total[node] / whole : 0,
        };
      });
      if (chosen !== revealed) view.reveal(chosen);
      revealed = chosen;
      const spot = chosen ? nodeLine(model, selection, chosen) : null;
      fill(foot, spot && ["Hottest line: ", sourceLink(app, spot.file, spot.line), ". "],
        "A closed row is the total with its callees. An open one is only its self part, with a ",
        "grey bar for the total.");
    },
  };
}
