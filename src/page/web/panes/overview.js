// The first screen: the verdict, the time split, the efficiencies, and the hot code.

import { partHelp } from "../activity.js";
import { fill, h } from "../dom.js";
import { percent, seconds } from "../format.js";
import { PARTS, SHOWN_PARTS, basis, timeSplit } from "../model/index.js";
import { createTable } from "../table.js";
import { card, empty, link, swatch, wholeRun } from "../widgets.js";
import { efficiencyCard, runCard } from "./overview-run.js";
import { verdictCard } from "./overview-verdict.js";
import { LINE, SHARE, SOURCE, chosenRanks, functionColumn, perRank } from "./tables-columns.js";
import { chosenFunctions, chosenLines } from "./tables-rows.js";

/** @typedef {import("../app.js").App} App */

const HOT_ROWS = 6;

/** @param {App} app */
function splitCard(app) {
  const { parts } = timeSplit(app.model, app.selection);
  const { thread_s: whole, ranks } = basis(app.model, app.selection);
  const title = ["Where the time went",
    wholeRun(app, { range: true, lanes: true, node: true, metric: true })];
  const { ioGap, leftOut, data: { run } } = app.model;
  if (!whole) {
    return card(title,
      empty("No thread ran in this selection", leftOut && `, or it was ${leftOut}`, "."));
  }

  const rows = SHOWN_PARTS.map((at) => ({ ...PARTS[at], time: parts[PARTS[at].id] }));
  const stack = h("div", { class: "stack", "aria-hidden": true }, rows.map(({ id, time }) =>
    h("span", { style: { width: percent((time ?? 0) / whole, 2), background: `var(--${id})` } })));
  const list = h("ul", { class: "parts", "aria-label": "Time split" },
    rows.map(({ id, label, time }) => h("li", { "data-key": id, title: partHelp(app.model, id) },
      h("span", {}, swatch(id), label),
      h("strong", {}, percent(time === null ? null : time / whole)),
      h("span", { class: "muted" }, seconds(time === null ? null : time / ranks)))));
  const note = [
    parts.io === null && (ioGap ?? "I/O was not measured on every rank, or has no samples."),
    run.paused_s > 0 && `Pauses of ${seconds(run.paused_s)} a rank are left out.`,
  ].filter(Boolean).join(" ");
  return card([...title, h("small", {}, "times per rank, summed over its threads")], stack, list,
    note && h("p", { class: "note" }, note));
}

/**
 * @param {App} app
 * @param {string} label
 * @param {"functions" | "lines"} pane
 * @param {import("./tables-columns.js").Column[]} columns
 * @param {import("../model/types.js").Row[]} rows
 */
function hotCard(app, label, pane, columns, rows) {
  const table = createTable({
    label,
    columns,
    none: basis(app.model, app.selection).reason ?? "No samples here.",
    activate: ({ file, line, func }) =>
      app.showSource(pane === "lines" ? { file, line, func } : { func }),
  });
  table.setRows(rows.slice(0, HOT_ROWS));
  return card([label, h("small", {}, link(`All ${pane}`, () => app.showPane(pane)))],
    table.element);
}

/** @param {App} app */
function hotCards(app) {
  const ranks = chosenRanks(app);
  // Rows such as [kernel] would repeat the time split.
  const functions = chosenFunctions(app).filter((row) => row.module && row.value);
  const lines = chosenLines(app).filter((row) => row.file && row.value);
  return [
    hotCard(app, "Hot functions", "functions",
      [SHARE, functionColumn(80), perRank(ranks, "self_s", "Self", "Per rank")], functions),
    lines.length > 0 && hotCard(app, "Hot lines", "lines",
      [SHARE, LINE, SOURCE, perRank(ranks, "time_s", "Time", "Per rank")], lines),
  ];
}

/** @type {import("../app.js").Pane} */
export const overviewPane = {
  id: "overview",
  title: "Overview",
  mount: (root, app) => () => fill(root, h("div", { class: "overview" },
    h("div", {}, verdictCard(app), splitCard(app), hotCards(app)),
    h("div", {}, efficiencyCard(app), runCard(app)))),
};
