// The columns of the tables of file I/O.

import { h } from "../dom.js";
import { UNKNOWN, bytes, count, percent, seconds } from "../format.js";
import { bar } from "../widgets.js";
import { callerColumn, unlessEmpty } from "./tables-columns.js";

/** @typedef {import("../app.js").App} App */
/** @typedef {import("../model/types.js").Row} Row */
/** @typedef {import("./tables-columns.js").Column} Column */

/**
 * Zeroes step back, since most files see only a few kinds of call.
 * @param {(value: number | null) => string} format
 * @returns {(value: number | null) => import("../dom.js").Child}
 */
const quiet = (format) => (value) =>
  (value ? format(value) : h("span", { class: "muted" }, value === null ? UNKNOWN : "0"));

/** @param {number | null} value */
const size = (value) => bytes(value === null ? null : Math.round(value));

/** @type {Column[]} */
const AMOUNTS = [
  { key: "bytes_read", title: "Read", show: quiet(bytes) },
  { key: "bytes_written", title: "Written", show: quiet(bytes) },
  { key: "calls", title: "Calls", help: "Reads and writes", show: quiet(count) },
];

/** @type {Column[]} */
const SIZES = [
  { key: "min_bytes", title: "Smallest", help: "The fewest bytes in a call", show: size },
  { key: "mean_bytes", title: "Mean", help: "The mean bytes in a call", show: size },
  { key: "max_bytes", title: "Largest", help: "The most bytes in a call", show: size },
  { key: "stddev_bytes", title: "S.d.", help: "The standard deviation of a call's bytes",
    show: size },
];

/** @type {Column[]} */
const OTHER_CALLS = ["Opens", "Stats", "Syncs"]
  .map((title) => ({ key: title.toLowerCase(), title, show: quiet(count) }));

/** @type {Column[]} */
const TROUBLES = [
  { key: "failed", title: "Failed", help: "Calls that returned an error", show: quiet(count) },
  { key: "under_way", title: "Under way", help: "Calls that had not returned", show: quiet(count) },
];

/**
 * @param {App} app
 * @param {Row[]} [rows] to whose largest the bars are scaled, since I/O is often a small share
 * @returns {Column[]}
 */
function timeColumns({ model }, rows) {
  const most = rows ? Math.max(...rows.map((row) => row.share ?? 0)) || 1 : 1;
  return [
    { key: "share", title: "Share", help: "Of all thread time",
      show: (share) => bar(share / most, percent(share)) },
    { key: "mean_s", title: "Time", help: "Per rank", show: seconds },
    ...(model.data.run.ranks < 2 ? [] : [
      { key: "max_s", title: "Max", help: "The most on a rank",
        show: (/** @type {number | null} */ value, /** @type {Row} */ row) =>
          h("span", { title: value === null ? null : `on rank ${row.max_rank}` }, seconds(value)) },
      { key: "ranks", title: "Ranks", help: "How many made such calls", show: count },
    ]),
  ];
}

/**
 * From the folder that the launch ran in. A long path loses its start, and keeps the file's name.
 * @param {App} app
 * @param {string} title
 * @returns {Column}
 */
function pathColumn({ model }, title) {
  const folder = `${model.data.run.directory}/`;
  return {
    key: "path", title, text: true,
    show: (path) => h("span", { class: "path" },
      h("bdi", { dir: "ltr" }, path?.startsWith(folder) ? path.slice(folder.length) : path)),
  };
}

/**
 * @param {App} app
 * @param {Row[]} rows
 * @returns {Column[]}
 */
export function totalColumns(app, rows) {
  return [
    { key: "owner", title: "Whose", text: true,
      value: ({ owner }) => (owner === "program" ? "The program" : "The MPI library's own") },
    ...timeColumns(app),
    ...AMOUNTS,
    ...OTHER_CALLS,
    ...unlessEmpty(rows, [
      { key: "seeks", title: "Seeks", show: quiet(count) },
      { key: "maps", title: "Maps", help: "Mappings of files into memory", show: quiet(count) },
      ...TROUBLES,
    ]),
  ];
}

/**
 * @param {App} app
 * @param {Row[]} rows
 * @returns {Column[]}
 */
export function fileColumns(app, rows) {
  return [
    ...timeColumns(app, rows),
    pathColumn(app, "File"),
    ...unlessEmpty(rows, [{ key: "files", title: "Files", show: count }]),
    ...AMOUNTS,
    ...SIZES,
    ...unlessEmpty(rows, [...OTHER_CALLS, TROUBLES[1]]),
  ];
}

/**
 * @param {App} app
 * @param {Row[]} rows
 * @returns {Column[]}
 */
export function siteColumns(app, rows) {
  return [
    ...timeColumns(app, rows),
    { ...callerColumn(app, "Called from", 40), width: "26%" },
    { key: "operation", title: "Does",
      value: ({ operation, mpi_io: isMpi }) => (isMpi ? `MPI ${operation}` : operation) },
    { key: "calls", title: "Calls", show: count },
    { key: "bytes", title: "Bytes", show: bytes },
    ...SIZES,
    ...unlessEmpty(rows, [TROUBLES[1]]),
    pathColumn(app, "Mostly on"),
  ];
}
