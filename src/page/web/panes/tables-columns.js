// Columns that several tables have.

import { h } from "../dom.js";
import { UNKNOWN, count, fileLine, number, percent, seconds, shortName } from "../format.js";
import { bar, sourceLink } from "../widgets.js";

/** @typedef {import("../model/types.js").Row} Row */
/** @typedef {import("../table.js").Column<Row>} Column */
/** @typedef {import("../app.js").App} App */

/** @type {Column} */
export const SHARE = {
  key: "share",
  title: "Share",
  help: "Of all the chosen threads' time, or of their events",
  show: (share, { share_error: error }) =>
    h("span", { title: error ? `sampling error ±${percent(error)}` : null },
      bar(share, percent(share))),
};

/**
 * @param {number} room in characters
 * @returns {Column}
 */
export function functionColumn(room) {
  return {
    key: "function",
    title: "Function",
    text: true,
    value: (row) => row.label ?? row.function,
    show: (name) => (name === null ? UNKNOWN : shortName(name, room)),
  };
}

/** @type {Column} */
export const LINE = {
  key: "line",
  title: "Line",
  text: true,
  width: "18%",
  value: (row) => row.file && `${row.file}:${row.line || "?"}`,
  show: (_, row) => (row.file ? fileLine(row.file, row.line) : UNKNOWN),
};

/** @type {Column} */
export const SOURCE = {
  key: "source",
  title: "Source",
  text: true,
  show: (text) => h("code", {}, text?.trim()),
};

/**
 * The function and line that a row of I/O or of the heap is charged to.
 * @param {App} app
 * @param {string} title
 * @param {number} room for the name, in characters
 * @returns {Column}
 */
export function callerColumn(app, title, room) {
  return {
    key: "function",
    title,
    text: true,
    value: (row) => [row.file && fileLine(row.file, row.line), row.function, row.mpi_call]
      .filter(Boolean).join(" "),
    show: (_, row) => [
      row.file && [sourceLink(app, row.file, row.line), " "],
      shortName(row.function ?? UNKNOWN, room),
      row.mpi_call && h("span", { class: "muted" }, ` through ${row.mpi_call}`),
    ].flat(),
  };
}

/**
 * Opens a row's line; without one, the callers of its function, if that has samples.
 * @param {App} app
 * @param {Row} row
 */
export function openCaller(app, { file, line, function: name }) {
  if (file || app.model.data.functions.some((func) => func.name === name)) {
    app.showSource({ file, line, function: name });
  }
}

/**
 * Those that tell something about any row.
 * @param {Row[]} rows
 * @param {Column[]} columns
 */
export function unlessEmpty(rows, columns) {
  return columns.filter(({ key }) => rows.some((row) => row[key]));
}

/**
 * Seconds that are summed over ranks, as the mean of a rank.
 * @param {() => number} ranks
 * @param {string} key
 * @param {string} title
 * @param {string} help
 * @returns {Column}
 */
export function perRank(ranks, key, title, help) {
  return { key, title, help, show: (value) => seconds(value === null ? null : value / ranks()) };
}

/** @param {App} app */
export function chosenRanks(app) {
  const { groups, lanes } = app.model.data;
  return () => {
    const chosen = new Set(app.selection.lanes?.map((lane) => lanes[lane].group) ?? groups.keys());
    return [...chosen].reduce((sum, group) => sum + groups[group].ranks, 0);
  };
}

/**
 * The least and the most on a rank. A job of one rank has no use for them.
 * @param {App} app
 * @returns {Column[]}
 */
export function spreadColumns({ model }) {
  return model.data.run.ranks < 2 ? [] : [
    { key: "min_s", title: "Min", help: "The least on a rank", show: seconds },
    { key: "max_s", title: "Max", help: "The most on a rank", show: seconds },
    { key: "max_rank", title: "On rank", help: "The rank with the most" },
  ];
}

/**
 * A column for each event and derived metric.
 * @param {App} app
 * @returns {Column[]}
 */
export function eventColumns({ model }) {
  return model.data.tables.counters.rows.map(({ event, kind, meaning, scaled, partial }) => {
    const [group, format] = kind === "derived" ? ["derived", number] : ["events", count];
    return {
      key: `${group}.${event}`,
      title: event,
      help: meaning ?? "Summed over the chosen threads",
      value: (row) => row[group]?.[event],
      show: (value) => marked(value === null ? null : format(value), scaled, partial),
    };
  });
}

/**
 * With the marks of the command line's tables, which MARKS explains.
 * @param {string | null} text
 * @param {boolean} scaled
 * @param {boolean} partial
 */
export function marked(text, scaled, partial) {
  return text === null ? UNKNOWN : `${scaled ? "~" : ""}${text}${partial ? "*" : ""}`;
}

export const MARKS = "~ is scaled up from part of the time; * lacks some ranks or threads.";
