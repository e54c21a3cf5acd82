// The tables of functions and of lines. They follow the whole selection.

import { fill, h } from "../dom.js";
import { basis } from "../model/index.js";
import { card, empty, link, warning } from "../widgets.js";
import {
  LINE, MARKS, SHARE, SOURCE, chosenRanks, eventColumns, functionColumn, perRank, spreadColumns,
} from "./tables-columns.js";
import { chosenFunctions, chosenLines, unitWords } from "./tables-rows.js";
import { createSearchable } from "./tables-search.js";

/** @typedef {import("../app.js").App} App */
/** @typedef {import("../model/types.js").Row} Row */

const NO_LINES = "There are no source lines. To get them, compile with -g and do not strip.";

/**
 * @param {App} app
 * @param {import("./tables-search.js").Searchable} list
 * @param {Row[]} rows
 */
function show(app, list, rows) {
  const { reason } = basis(app.model, app.selection);
  const { run, tables } = app.model.data;
  const lacksSpread = run.ranks > 1 && rows.length && rows[0].max_s == null;
  list.show(rows, {
    above: reason && warning(reason),
    below: [
      unitWords(app),
      lacksSpread ? " Min and max are known only without a filter." : null,
      tables.counters.rows.some((row) => row.scaled || row.partial) && ` ${MARKS}`,
    ],
  });
}

/** @type {import("../app.js").Pane} */
export const functionsPane = {
  id: "functions",
  title: "Functions",
  mount(root, app) {
    const ranks = chosenRanks(app);
    const table = createSearchable({
      label: "Functions",
      sort: "share",
      activate: ({ func }) => app.showSource({ func }),
      columns: [
        SHARE,
        functionColumn(84),
        perRank(ranks, "self_s", "Self", "In the function itself"),
        ...spreadColumns(app),
        perRank(ranks, "total_s", "Total", "With all that it calls"),
        ...eventColumns(app),
        { key: "module", title: "Module", text: true, width: "16%" },
      ],
    });
    fill(root, table.element);
    return () => show(app, table, chosenFunctions(app));
  },
};

/** @param {import("../app.js").Model} model */
function hasLines({ data }) {
  return data.functions.some((func) => func.user);
}

/** @type {import("../app.js").Pane} */
export const linesPane = {
  id: "lines",
  title: "Lines",
  mount(root, app) {
    if (!hasLines(app.model)) {
      fill(root, card("Lines", empty(NO_LINES, h("br"),
        link("See its functions", () => app.showPane("functions")))));
      return () => {};
    }
    const ranks = chosenRanks(app);
    const table = createSearchable({
      label: "Lines",
      sort: "share",
      activate: ({ file, line, func }) => app.showSource({ file, line, func }),
      columns: [
        SHARE,
        { ...LINE, width: "14%" },
        SOURCE,
        perRank(ranks, "time_s", "Time", "On the line, and in the libraries that it calls"),
        ...spreadColumns(app),
        perRank(ranks, "library_s", "Library", "The part in libraries that it calls"),
        ...eventColumns(app),
        { ...functionColumn(32), width: "18%" },
      ],
    });
    fill(root, table.element);
    return () => show(app, table, chosenLines(app));
  },
};
