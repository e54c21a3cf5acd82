// Loops, OpenMP regions and counters: the command line's tables, to which no filter applies.

import { fill, h } from "../dom.js";
import { UNKNOWN, count, fileLine, number, percent, plural, seconds } from "../format.js";
import { wholeRun } from "../widgets.js";
import {
  LINE, MARKS, SHARE, functionColumn, marked, perRank, spreadColumns,
} from "./tables-columns.js";
import { createSearchable } from "./tables-search.js";

/** @typedef {import("../app.js").App} App */
/** @typedef {import("./tables-columns.js").Column} Column */
/** @typedef {import("../model/types.js").Row} Row */

/**
 * @param {object} view
 * @param {"loops" | "openmp" | "counters"} view.id
 * @param {string} view.title
 * @param {string} view.label
 * @param {string} view.units
 * @param {(app: App, ranks: () => number) => Column[]} view.columns
 * @param {(row: Row) => import("../app.js").Spot} [view.spot]
 * @returns {import("../app.js").Pane}
 */
function wholePane({ id, title, label, units, columns, spot }) {
  return {
    id,
    title,
    present: ({ data }) => data.tables[id].rows.length > 0,
    mount(root, app) {
      const { run, tables } = app.model.data;
      const { rows, rows_cut: cut, headline, note } = tables[id];
      const table = createSearchable({
        label,
        sort: "share",
        columns: columns(app, () => run.ranks),
        activate: spot && ((row) => app.showSource(spot(row))),
      });
      fill(root, table.element);
      return () => table.show(rows, {
        badge: wholeRun(app),
        above: headline && h("p", {}, headline),
        below: [units, note, cut && `--${id} has ${plural(cut, "more row")}.`]
          .filter(Boolean).join(" "),
      });
    },
  };
}

/** @param {Row} loop */
export function vectorWords({ vector_bits: bits, scalable, innermost }) {
  if (bits || scalable) return scalable ? "scalable" : `${bits}-bit`;
  return !innermost ? "outer" : bits === 0 ? "scalar" : UNKNOWN;
}

export const loopsPane = wholePane({
  id: "loops",
  title: "Loops",
  label: "Loops",
  units: "Times are per rank, without inner loops.",
  spot: (row) => ({ file: row.file, line: row.first_line, function: row.label ?? row.function }),
  columns: (app, ranks) => [
    SHARE,
    functionColumn(56),
    {
      ...LINE,
      title: "Loop",
      value: (row) => (row.file ? `${row.file}:${row.first_line}` : row.address),
      show: (_, { file, first_line: first, last_line: last, address }) =>
        (file ? fileLine(file, first) + (last > first ? `-${last}` : "") : address),
    },
    { key: "vector_bits", title: "Vector", show: (_, row) => vectorWords(row) },
    { key: "flops", title: "Flops", help: "Floating-point operations in an iteration" },
    { key: "memory_accesses", title: "Accesses", help: "Loads and stores in an iteration" },
    perRank(ranks, "time_s", "Time", "In the loop, and in what it calls"),
    perRank(ranks, "calls_s", "In calls", "The part in what it calls"),
    ...spreadColumns(app),
  ],
});

export const openmpPane = wholePane({
  id: "openmp",
  title: "OpenMP",
  label: "OpenMP regions",
  units: "Times are per rank, summed over its threads. Calls are those of all ranks.",
  spot: (row) => ({ file: row.file, line: row.line, function: row.label ?? row.function }),
  columns: (_, ranks) => [
    SHARE,
    functionColumn(56),
    LINE,
    perRank(ranks, "time_s", "Time", "Work, waiting and overhead"),
    perRank(ranks, "wait_s", "Wait", "At barriers and for locks"),
    perRank(ranks, "overhead_s", "Overhead", "In the runtime"),
    {
      key: "imbalance",
      title: "Imbalance",
      help: "The share of its time that goes to barriers",
      show: (share) => percent(share),
    },
    { key: "calls", title: "Calls", show: count },
    { key: "time_per_call_s", title: "Per call", show: seconds },
    { key: "max_threads", title: "Team", help: "Its most threads" },
  ],
});

/** @type {(key: string, title: string) => Column} */
const amount = (key, title) => ({
  key,
  title,
  show: (value, { kind, scaled, partial }) =>
    marked(value === null ? null : (kind === "derived" ? number : count)(value), scaled, partial),
});

export const countersPane = wholePane({
  id: "counters",
  title: "Counters",
  label: "Counters",
  units: `Min, mean and max are over ranks. ${MARKS}`,
  columns: () => [
    { key: "event", title: "Event or metric", text: true, width: "22%" },
    amount("total", "Total"),
    amount("min", "Min"),
    amount("mean", "Mean"),
    amount("max", "Max"),
    { key: "max_rank", title: "On rank" },
    { key: "meaning", title: "Note", text: true, value: (row) => row.problem ?? row.meaning ?? "" },
  ],
});
