// The regions that the program named.

import { fill, h } from "../dom.js";
import { UNKNOWN, count, percent, seconds } from "../format.js";
import { bar, cutWords, warningsOn, wholeRun } from "../widgets.js";
import { perRank, spreadColumns, unlessEmpty } from "./tables-columns.js";
import { createSearchable } from "./tables-search.js";

/** @typedef {import("../app.js").App} App */

/** @param {string | null} name */
const showName = (name) =>
  (name === "" ? h("span", { class: "muted" }, "(no name)") : name ?? UNKNOWN);

/**
 * @param {App} app
 * @returns {import("./tables-columns.js").Column[]}
 */
function columnsOf(app) {
  const { run, tables: { regions: { rows } } } = app.model.data;
  const ranks = () => run.ranks;
  return [
    { key: "share", title: "Share", help: "Of the wall time, with the regions inside it",
      show: (share) => bar(share, percent(share)) },
    { key: "region", title: "Region", text: true, show: showName },
    ...unlessEmpty(rows, [
      { key: "inside", title: "Inside", text: true, width: "18%", show: showName,
        help: "The region that most of its time lies directly within" },
    ]),
    perRank(ranks, "time_s", "Time", "With the regions inside it"),
    ...spreadColumns(app),
    perRank(ranks, "self_s", "Self", "Without the regions inside it"),
    { key: "calls", title: "Calls", show: count },
    { key: "time_per_call_s", title: "Per call", show: seconds },
    ...unlessEmpty(rows, [
      { key: "open_calls", title: "Open", help: "Calls that had not ended", show: count },
    ]),
    ...(rows.some((row) => row.max_threads > 1)
      ? [{ key: "max_threads", title: "Threads", help: "The most of a rank that began it" }] : []),
  ];
}

/**
 * @param {HTMLElement} root
 * @param {App} app
 */
function mount(root, app) {
  const { regions } = app.model.data.tables;
  const table = createSearchable(
    { label: "Named regions", sort: "share", columns: columnsOf(app) }, true);
  fill(root, table.element);
  return () => table.show(regions.rows, {
    badge: wholeRun(app),
    above: warningsOn(app, /(?<!OpenMP |parallel )\bregions?\b/),
    below: [
      "Times are per rank, summed over the threads that began a region. Calls are those of all ",
      "ranks. ", h("code", {}, "prof-report --html FILE --region NAME"), " makes a page of one ",
      "region. ", regions.note, cutWords(regions, "smaller region"),
    ],
  });
}

/** @type {import("../app.js").Pane} */
export const regionsPane = {
  id: "regions",
  title: "Regions",
  present: ({ data }) => data.tables.regions.rows.length > 0,
  mount,
};
