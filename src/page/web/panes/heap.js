// The heap: its peak, its course, and the lines and ranks that hold it.

import { fill, h } from "../dom.js";
import { bytes, count, percent, seconds } from "../format.js";
import { textAt } from "../model/index.js";
import { bar, card, cutWords, warningsOn, wholeRun } from "../widgets.js";
import { SOURCE, callerColumn, openCaller, unlessEmpty } from "./tables-columns.js";
import { createSearchable } from "./tables-search.js";
import { createMemory } from "./timeline-memory.js";

/** @typedef {import("../app.js").App} App */
/** @typedef {import("../model/types.js").Row} Row */
/** @typedef {import("./tables-columns.js").Column} Column */

const FIRST_ROWS = 12;
const ERRORS = "± is one standard error, where small blocks were sampled. ";

/**
 * Bytes with their error, and a column for each.
 * @param {Row[]} rows
 * @param {string} name the start of their keys
 * @param {string} title
 * @param {string} help
 * @returns {Column[]}
 */
function estimate(rows, name, title, help) {
  if (rows.every((row) => row[`${name}_bytes`] === null)) return [];
  return [
    { key: `${name}_bytes`, title, help, show: bytes },
    ...unlessEmpty(rows, [{
      key: `${name}_error_bytes`, title: "±", help: "One standard error",
      show: (error) => h("span", { class: "muted" }, error > 0 && bytes(error)),
    }]),
  ];
}

/**
 * What the tables of lines and of ranks both have after the peak.
 * @param {Row[]} rows
 * @returns {Column[]}
 */
function amountColumns(rows) {
  return [
    ...unlessEmpty(rows, [{ key: "untouched_bytes", title: "Untouched", show: bytes,
      help: "Allocated, but found not to be in memory near the peak" }]),
    ...estimate(rows, "held", "At the end", "Live when a rank was killed or last saved"),
    ...estimate(rows, "leaked", "Never freed", "Live when the program exited"),
    ...estimate(rows, "allocated", "Allocated", "Over the whole run, freed or not"),
    ...unlessEmpty(rows, [
      { key: "allocations", title: "Blocks", help: "How many were allocated", show: count },
      { key: "reserved_bytes", title: "Reserved", show: bytes,
        help: "Mapped with no access or no backing, and in no other figure" },
    ]),
  ];
}

/**
 * @param {Row} row
 * @param {string} name the start of the keys of bytes and their error
 * @param {string} title
 * @param {(string | false | null)[]} details
 */
function figure(row, name, title, ...details) {
  const [value, error] = [row[`${name}_bytes`], row[`${name}_error_bytes`]];
  return value !== null && h("div", { "data-key": `${name}_bytes` },
    h("dt", {}, title),
    h("dd", {}, h("strong", {}, bytes(value)), error > 0 && ` ± ${bytes(error)}`),
    h("dd", {}, details.filter(Boolean).join(", ")));
}

/** @param {App} app */
function createTotals(app) {
  const { run, tables } = app.model.data;
  const [all] = tables.heap.sections[0].rows;
  const several = run.ranks > 1;
  const summed = several && "all ranks together";
  const badge = h("span");
  return {
    element: card(["Heap", badge], warningsOn(app, /\bheap\b|some blocks/),
      h("dl", { class: "figures" },
        figure(all, "max_peak", several ? "Largest peak of a rank" : "Peak",
          several && `rank ${all.max_rank}`, `after ${seconds(all.max_peak_s)}`),
        several && figure(all, "host_peak", "Fullest node",
          all.max_host, `after ${seconds(all.host_peak_s)}`),
        (several || all.max_peak_bytes === null) && figure(all, "peak", "Live at the peak",
          several && "the sum of the lines below"),
        figure(all, "held", "At the end", summed),
        figure(all, "leaked", "Never freed", summed),
        figure(all, "allocated", "Allocated", `in about ${count(all.allocations)} blocks`))),
    draw: () => fill(badge, wholeRun(app)),
  };
}

/** @param {App} app */
function createLines(app) {
  const { run, tables: { heap } } = app.model.data;
  /** @type {Row[]} */
  const rows = heap.rows.map((row) => ({ ...row, source: textAt(app.model, row.file, row.line) }));
  const source = unlessEmpty(rows, [SOURCE]);
  const table = createSearchable({
    label: "Heap by line", sort: "share", limit: FIRST_ROWS,
    none: rows.length ? undefined : heap.if_empty ?? undefined,
    activate: (row) => openCaller(app, row),
    columns: [
      { key: "share", title: "Share", help: "Of what was live at the peak",
        show: (share) => bar(share, percent(share)) },
      { ...callerColumn(app, "Allocated by", 56), width: source.length ? "22%" : undefined },
      ...source,
      ...estimate(rows, "peak", "At the peak", "Live when its rank's heap was largest"),
      ...(run.ranks < 2 ? [] : [
        { key: "max_peak_bytes", title: "Max", help: "The most at a rank's peak", show: bytes },
        { key: "max_rank", title: "On rank", help: "The rank with the most" },
      ]),
      ...amountColumns(rows),
    ],
  });
  return {
    element: table.element,
    draw: () => table.show(rows, {
      badge: wholeRun(app),
      below: [run.ranks > 1 && "Sums over the ranks, each taken at its own peak. ", ERRORS,
        heap.note, cutWords(heap, "smaller row")],
    }),
  };
}

/** @param {App} app */
function createRanks(app) {
  const { heap_ranks: ranks } = app.model.data.tables;
  const { rows } = ranks;
  const most = Math.max(...rows.map((row) => row.peak_bytes ?? 0)) || 1;
  /** @param {number} value */
  const show = (value) => bar(value / most, bytes(value));
  const table = createSearchable({
    label: "Heap by rank", sort: "peak_bytes", limit: FIRST_ROWS,
    columns: [
      ...estimate(rows, "peak", "Peak", "The most that was live at once")
        .map((column, at) => (at ? column : { ...column, show })),
      { key: "rank", title: "Rank" },
      { key: "host", title: "Node", text: true },
      ...unlessEmpty(rows, [
        { key: "host_peak_bytes", title: "Node's peak", show: bytes,
          help: "The most that the heaps of the node's ranks held together" },
        { key: "peak_s", title: "Peaks after", show: seconds },
        { key: "max_rss_bytes", title: "Resident", help: "The rank's most", show: bytes },
        { key: "refused_bytes", title: "Refused", show: bytes,
          help: "The size of the last large allocation that failed" },
      ]),
      ...amountColumns(rows),
    ],
  });
  const allocators = [...new Set(rows.map((row) => row.allocator).filter(Boolean))];
  return {
    element: table.element,
    draw: () => table.show(rows, {
      badge: wholeRun(app),
      below: [allocators.length > 0 && `The allocator is in ${allocators.join(" and ")}.`,
        cutWords(ranks, "smaller rank")],
    }),
  };
}

/** @type {import("../app.js").Pane} */
export const heapPane = {
  id: "heap",
  title: "Heap",
  present: ({ data }) => data.tables.heap.sections[0]?.rows.length > 0,
  mount(root, app) {
    const hasCourse = app.model.data.memory.heap.max.some(Boolean);
    const parts = [
      createTotals(app), ...(hasCourse ? [createMemory(app, true)] : []),
      createLines(app), createRanks(app),
    ];
    fill(root, parts.map(({ element }) => element));
    return () => parts.forEach(({ draw }) => draw());
  },
};
