// File I/O: the totals, the files, and the lines that call for it.

import { fill, h } from "../dom.js";
import { createTable } from "../table.js";
import { card, cutWords, warningsOn, wholeRun } from "../widgets.js";
import { fileColumns, siteColumns, totalColumns } from "./io-columns.js";
import { openCaller } from "./tables-columns.js";
import { createSearchable } from "./tables-search.js";

/** @typedef {import("../app.js").App} App */

const FIRST_ROWS = 12;
const UNITS = "Times are per rank; calls and bytes are sums over the ranks. Smallest to S.d. are "
  + "of the bytes in one read or write. ";

/** @param {App} app */
function createTotals(app) {
  const { rows } = app.model.data.tables.io.sections[0];
  const table = createTable({ label: "I/O in all", columns: totalColumns(app, rows) });
  table.setRows(rows);
  const badge = h("span");
  return {
    element: card(["File I/O", badge], warningsOn(app, /I\/O|stdio|\[other files\]|mapped files/),
      table.element,
      rows.length > 1 && h("p", { class: "note" }, "What the MPI library reads and writes for ",
        "itself, as at start-up, is set apart: it counts as MPI's time, and is in no row below.")),
    draw: () => fill(badge, wholeRun(app)),
  };
}

/**
 * Where many files differ only in numbers, their families come first.
 * @param {App} app
 */
function createFiles(app) {
  const { io, io_families: families } = app.model.data.tables;
  const choices = [
    { title: "By name pattern", source: families, note: "A * stands for numbers." },
    { title: "One by one", source: io, note: null },
  ].slice(families.rows.some((row) => row.files) ? 0 : 1).map((choice) => ({
    ...choice,
    table: createSearchable({
      label: "Files", columns: fileColumns(app, choice.source.rows), sort: "share",
      limit: FIRST_ROWS, none: io.rows.length ? undefined : io.if_empty ?? undefined,
    }),
  }));
  let chosen = choices[0];
  const element = h("div", {}, chosen.table.element);

  /** @param {typeof chosen} choice */
  function button(choice) {
    const onclick = () => {
      chosen = choice;
      fill(element, chosen.table.element);
      draw();
      /** @type {HTMLElement} */ (element.querySelector("[aria-pressed=true]")).focus();
    };
    return h("button", { "aria-pressed": choice === chosen, onclick }, choice.title);
  }

  function draw() {
    chosen.table.show(chosen.source.rows, {
      badge: wholeRun(app),
      tools: choices.length > 1 && choices.map(button),
      below: [UNITS, chosen.note, cutWords(chosen.source, "smaller row")],
    });
  }

  return { element, draw };
}

/** @param {App} app */
function createSites(app) {
  const { io_sites: sites } = app.model.data.tables;
  const table = createSearchable({
    label: "I/O by line", columns: siteColumns(app, sites.rows), sort: "share", limit: FIRST_ROWS,
    activate: (row) => openCaller(app, row),
  });
  table.element.hidden = sites.rows.length === 0;
  return {
    element: table.element,
    draw: () => table.show(sites.rows, {
      badge: wholeRun(app),
      below: [UNITS, sites.note, cutWords(sites, "smaller row")],
    }),
  };
}

/** @type {import("../app.js").Pane} */
export const ioPane = {
  id: "io",
  title: "I/O",
  present: ({ data }) => data.tables.io.sections[0]?.rows.length > 0,
  mount(root, app) {
    const parts = [createTotals(app), createFiles(app), createSites(app)];
    fill(root, parts.map(({ element }) => element));
    return () => parts.forEach(({ draw }) => draw());
  },
};
