// How large the messages are: a histogram by count and by bytes, for each kind of operation.

import { fill, h, set } from "../dom.js";
import { bytes, count, percent } from "../format.js";
import { createTable } from "../table.js";
import { bar, card, empty, wholeRun } from "../widgets.js";

/** @typedef {{min_bytes: number, max_bytes: number, calls: number, bytes: number}} SizeClass */

/** With their keys in --mpi-sizes. */
const KINDS = [
  { label: "Point-to-point", calls: "messages", bytes: "bytes" },
  { label: "Collective", calls: "collective_calls", bytes: "collective_bytes" },
  { label: "One-sided", calls: "one_sided_calls", bytes: "one_sided_bytes" },
  { label: "File", calls: "file_calls", bytes: "file_bytes" },
];

/** @param {SizeClass} size */
function classWords({ min_bytes: least, max_bytes: most }) {
  if (least === most) return bytes(least);
  return most < 512 ? `${least} to ${most} B` : `${bytes(least)} to <${bytes(most + 1)}`;
}

/**
 * @param {import("../model/types.js").Row[]} rows
 * @param {typeof KINDS[number]} kind
 */
function histogram(rows, kind) {
  /** @type {SizeClass[]} */
  const classes = rows.filter((row) => row[kind.calls] > 0).map((row) => ({
    min_bytes: row.min_bytes, max_bytes: row.max_bytes,
    calls: row[kind.calls], bytes: row[kind.bytes],
  }));
  /**
   * @param {"calls" | "bytes"} key
   * @param {string} title
   * @param {(value: number) => string} show
   * @returns {import("../table.js").Column<SizeClass>[]}
   */
  function columnsOf(key, title, show) {
    const most = Math.max(...classes.map((size) => size[key])) || 1;
    const sum = classes.reduce((total, size) => total + size[key], 0);
    return [
      { key, title, show: (value) => bar(value / most, show(value)) },
      { key: `${key}_share`, title: "Share", value: (size) => size[key] / sum,
        show: (share) => percent(share) },
    ];
  }
  const table = createTable({
    label: `${kind.label} sizes`,
    columns: [
      { key: "min_bytes", title: "Size", show: (_, size) => classWords(size) },
      ...columnsOf("calls", kind.calls === "messages" ? "Messages" : "Calls", count),
      ...columnsOf("bytes", "Bytes", bytes),
    ],
  });
  table.setRows(classes);
  return table.element;
}

/** @param {import("../app.js").App} app */
export function createSizes(app) {
  const { rows, if_empty } = app.model.data.tables.mpi_sizes;
  const kinds = KINDS.filter((kind) => rows.some((row) => row[kind.calls] > 0));
  if (!kinds.length) {
    return { element: card("Message sizes", empty(if_empty ?? "None was counted.")), draw() {} };
  }

  /** @param {typeof KINDS[number]} kind */
  function show(kind) {
    buttons.forEach((button, at) => set(button, { "aria-pressed": kinds[at] === kind }));
    fill(body, histogram(rows, kind));
  }

  const buttons = kinds.map((kind) => h("button", { onclick: () => show(kind) }, kind.label));
  const body = h("div", { class: "sizes" });
  const badge = h("span");
  show(kinds[0]);
  return {
    element: card(["Message sizes", badge], h("div", { class: "toolbar" }, buttons), body,
      h("p", { class: "note" }, "Sums over the ranks. Sizes that did not occur have no row.")),
    draw: () => fill(badge, wholeRun(app)),
  };
}
