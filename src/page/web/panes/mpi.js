// MPI: the matrix, the sizes of messages, and the calls by function and by site.

import { fill, h } from "../dom.js";
import { bytes, count, percent, seconds, shortName } from "../format.js";
import { createTable } from "../table.js";
import { bar, card, cutWords, sourceLink, wholeRun } from "../widgets.js";
import { createMatrix } from "./matrix.js";
import { createSizes } from "./sizes.js";

/** @typedef {import("../app.js").App} App */
/** @typedef {import("../model/types.js").Row} Row */
/** @typedef {import("../table.js").Column<Row>} Column */

/** @type {Column[]} */
const TIME = [
  { key: "share", title: "Share", help: "Of all thread time",
    show: (share) => bar(share, percent(share)) },
  { key: "mean_s", title: "Per rank", show: seconds },
  { key: "min_s", title: "Min", help: "The least on a rank", show: seconds },
  { key: "max_s", title: "Max", help: "The most on a rank", show: seconds },
  { key: "max_rank", title: "On rank", help: "The rank with the most" },
];

/** @type {Column} */
const CALL = {
  key: "function", title: "Function", text: true,
  show: (name, row) => [name, row.sampled && h("span", { class: "muted" }, " (sampled)")],
};

/** @type {Column[]} */
const COUNTS = [
  { key: "calls", title: "Calls", show: count },
  { key: "time_per_call_s", title: "A call", show: seconds },
  { key: "bytes_sent", title: "Sent", show: bytes },
  { key: "bytes_received", title: "Received", show: bytes },
];

/**
 * Without a line, only the address tells the sites in one function apart.
 * @param {App} app
 * @returns {Column}
 */
function siteColumn(app) {
  return {
    key: "caller", title: "Called from", text: true, width: "28%",
    show: (caller, row) => [
      shortName(caller ?? "", 44), " ",
      sourceLink(app, row.file, row.line) ?? h("span", { class: "muted" }, row.address),
    ],
  };
}

/**
 * @param {App} app
 * @param {string} label
 * @param {import("../model/types.js").Table} source
 * @param {Column[]} columns
 */
function createCalls(app, label, { rows, rows_cut, note, if_empty }, columns) {
  const table = createTable({
    label, columns, sort: "share", limit: 15, none: if_empty ?? undefined,
    activate: rows.some((row) => row.file)
      ? ({ file, line }) => file && app.showSource({ file, line }) : undefined,
  });
  table.setRows(rows);
  const badge = h("span");
  return {
    element: card([label, badge], table.element, h("p", { class: "note" },
      "Calls and bytes are sums over the ranks. ", note,
      cutWords({ rows_cut }, "smaller row"))),
    draw: () => fill(badge, wholeRun(app)),
  };
}

/**
 * @param {HTMLElement} root
 * @param {App} app
 */
function mount(root, app) {
  const { mpi, mpi_sites } = app.model.data.tables;
  const charts = [createMatrix(app), createSizes(app)];
  const tables = [
    createCalls(app, "MPI calls", mpi, [...TIME, CALL, ...COUNTS]),
    createCalls(app, "Call sites", mpi_sites, [...TIME, CALL, siteColumn(app), ...COUNTS]),
  ];
  fill(root, h("div", { class: "columns" }, charts.map(({ element }) => element)),
    tables.map(({ element }) => element));
  return () => [...charts, ...tables].forEach((part) => part.draw());
}

/** @type {import("../app.js").Pane} */
export const mpiPane = {
  id: "mpi", title: "MPI", present: (model) => model.data.tables.mpi.rows.length > 0, mount,
};
