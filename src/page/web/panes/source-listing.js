// The lines of one file, with their cost, and notes on loops, waits, I/O and the heap.

import { fill, h, set } from "../dom.js";
import { bytes, count, percent, seconds } from "../format.js";
import { basis } from "../model/index.js";
import { moveAmongRows } from "../table.js";
import { bar } from "../widgets.js";
import { chosenMetric, ofMetric } from "./tables-rows.js";
import { vectorWords } from "./tables-whole.js";

/** @typedef {import("../app.js").App} App */
/** @typedef {import("../model/types.js").Row} Row */

const LEAST_NOTED = 0.005;
const ALWAYS = { share: 1 };
const DEEPEST_HANG = 24;

/**
 * The one figure that says most about a line's blocks.
 * @param {Row} row
 */
function heapWords({ peak_bytes: peak, leaked_bytes: leaked, allocated_bytes: allocated }) {
  if (leaked > peak / 2) return `${bytes(leaked)} never freed`;
  return peak > 0 ? `${bytes(peak)} at the peak` : `${bytes(allocated)} allocated`;
}

/**
 * By line. They come from the whole run, whatever the filter.
 * @param {App} app
 * @param {string} path
 */
function notesOn({ model }, path) {
  /** @type {Map<number, Set<string>>} */
  const notes = new Map();
  /** @type {(row: Row, file: string, line: number, text: string) => void} */
  const add = ({ share }, file, line, text) => {
    if (file !== path || share < LEAST_NOTED) return;
    notes.set(line, (notes.get(line) ?? new Set()).add(text));
  };
  for (const row of model.data.tables.loops.rows) {
    add(row, row.file, row.first_line, `${vectorWords(row)} loop`);
  }
  for (const row of model.data.tables.waits.rows) {
    add(row, row.file, row.line, "waits");
    add(row, row.cause_file, row.cause_line, "causes waits");
  }
  for (const row of model.data.tables.io_sites.rows) {
    const { file, line, operation } = row;
    if (row.bytes !== null) add(ALWAYS, file, line, `${operation}s ${bytes(row.bytes)}`);
    else if (row.calls !== null) add(row, file, line, `${count(row.calls)} × ${operation}`);
  }
  for (const row of model.data.tables.heap.rows) add(ALWAYS, row.file, row.line, heapWords(row));
  return notes;
}

/**
 * How far the rest of a wrapped line is indented, in characters.
 * @param {string | null} text
 */
function hangOf(text) {
  return Math.min(DEEPEST_HANG, 4 + Math.max(0, (text ?? "").search(/\S/)));
}

/** @param {App} app */
export function createListing(app) {
  const head = h("tr");
  const body = h("tbody");
  body.addEventListener("keydown", (event) => moveAmongRows(event, body));
  const element = h("div", { class: "listing" },
    h("table", { "aria-label": "Source" }, h("thead", {}, head), body));

  /**
   * @param {{path: string, lines: Row[]} | null} source
   * @param {number | null} wanted the line to mark; without one, the hottest
   * @param {boolean} reveal
   */
  function show(source, wanted, reveal) {
    element.hidden = !source;
    if (!source) return;
    const { ranks } = basis(app.model, app.selection);
    const metric = chosenMetric(app);
    const counting = metric.kind === "event";
    const notes = notesOn(app, source.path);
    const hottest = source.lines.reduce((a, b) => (b.value > a.value ? b : a), source.lines[0]);
    const marked = wanted ?? hottest?.line;

    /** @param {Row} row */
    const tableRow = ({ line, text, value, share, time_s: time, library_s: library, gap }) =>
      h("tr", { tabindex: -1, class: gap && "gap", "aria-current": line === marked },
        h("td", { "data-key": "share" }, value > 0 && bar(value / hottest.value, percent(share))),
        h("td", { "data-key": "time_s" },
          value > 0 && (counting ? count(value) : seconds(time / ranks))),
        h("td", { "data-key": "library_s" }, !counting && library > 0 && seconds(library / ranks)),
        h("td", { "data-key": "line" }, line || "?"),
        h("td", { "data-key": "text", colspan: notes.has(line) ? 1 : 2 },
          h("code", { style: { "--hang": `${hangOf(text)}ch` } }, text)),
        notes.has(line) && h("td", { "data-key": "notes", title: "Of the whole run and all ranks" },
          [...(notes.get(line) ?? [])].map((note) => h("span", { class: "badge" }, note))));

    const { scrollTop } = element;
    const costs = counting ? [metric.label, ""] : ["Time", "Library"];
    const titles = ["Share", ...costs, "Line", "", ""];
    fill(head, titles.map((title) => h("th", { scope: "col" }, title)));
    fill(body, ofMetric(app, source.lines).map(tableRow));
    const current = body.rows[Math.max(0, source.lines.findIndex(({ line }) => line === marked))];
    if (!current) return;
    set(current, { tabindex: 0 });
    element.scrollTop = reveal ? current.offsetTop - element.clientHeight / 2 : scrollTop;
    if (reveal && !document.activeElement?.matches("select, [role=tab]")) {
      current.focus({ preventScroll: true });
    }
  }

  return { element, show };
}
