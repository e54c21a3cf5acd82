// Who calls a function, and what it calls.

import { h } from "../dom.js";
import { seconds, shortName } from "../format.js";
import { basis, byNode, functionRows } from "../model/index.js";
import { createTable } from "../table.js";
import { card, facts, wholeRun } from "../widgets.js";
import { SHARE, functionColumn } from "./tables-columns.js";
import { wholeOf } from "./tables-rows.js";

/** @typedef {import("../app.js").App} App */

const ROWS = 8;

/**
 * The value on each call, by the function at its other end. Recursion counts once, at its
 * outermost call.
 * @param {App} app
 * @param {number} func
 */
function neighbours({ model, selection }, func) {
  const { tree } = model;
  const total = byNode(model, selection)?.total ?? [];
  /** @type {Map<number, number>[]} */
  const [callers, callees] = [new Map(), new Map()];
  /** @type {(sums: Map<number, number>, other: number, value: number) => void} */
  const add = (sums, other, value) => {
    if (value) sums.set(tree.func[other], (sums.get(tree.func[other]) ?? 0) + value);
  };
  const inside = new Uint8Array(tree.parent.length);
  for (let node = 1; node < inside.length; node++) {
    const parent = tree.parent[node];
    inside[node] = inside[parent] || Number(tree.func[node] === func);
    if (!inside[node] || inside[parent]) continue;
    if (parent) add(callers, parent, total[node]);
    for (const child of tree.children[node]) add(callees, child, total[child]);
  }
  return { callers, callees };
}

/**
 * @param {App} app
 * @param {number} func
 * @param {number} room for a name, in characters
 */
export function callsCard(app, func, room) {
  // The call tree's values ignore a chosen path, so the rest must too.
  const selection = { ...app.selection, node: null };
  const { model } = app;
  const { label, module } = model.data.functions[func];
  const { ranks } = basis(model, selection);
  const whole = wholeOf(app);
  const row = functionRows(model, selection)?.find((other) => other.func === func);
  const { callers, callees } = neighbours(app, func);

  /** @type {(title: string, sums: Map<number, number>) => import("../dom.js").Child} */
  const list = (title, sums) => {
    const table = createTable({
      label: title,
      columns: [SHARE, { ...functionColumn(room), title }],
      sort: "share",
      limit: ROWS,
      activate: (other) => app.showSource({ func: other.func }),
    });
    table.setRows([...sums].map(([other, sum]) =>
      ({ func: other, label: model.data.functions[other].label, share: whole && sum / whole })));
    return sums.size > 0 && table.element;
  };

  return card(
    [h("span", { title: label }, shortName(label, 3 * room)),
      wholeRun(app, { range: true, lanes: true, metric: true })],
    facts([
      ["Module", module],
      ["Self", row && `${seconds(row.self_s / ranks)} a rank`],
      ["Total", row && `${seconds(row.total_s / ranks)} a rank`],
    ]),
    h("div", { class: "lists" }, list("Called from", callers), list("Calls", callees)));
}
