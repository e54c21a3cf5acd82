// A card that holds a table, and a box that narrows it to the rows with some text.

import { fill, h } from "../dom.js";
import { count, percent, plural } from "../format.js";
import { createTable } from "../table.js";
import { card } from "../widgets.js";

/** @typedef {import("../model/types.js").Row} Row */
/** @typedef {import("../dom.js").Child} Child */
/** @typedef {ReturnType<typeof createSearchable>} Searchable */

/**
 * @param {import("../table.js").TableOptions<Row>} options
 * @param {boolean} [overlapping] the rows' shares do not add up to anything
 */
export function createSearchable(options, overlapping = false) {
  /** @type {Row[]} */
  let rows = [];
  const table = createTable(options);
  const texts = options.columns.filter((column) => column.text);
  const status = h("span", { class: "muted", role: "status" });
  const badge = h("span");
  const above = h("div");
  const tools = h("span", { class: "tools" });
  const below = h("p", { class: "note" });
  const search = h("input", {
    type: "search",
    placeholder: "Search",
    "aria-label": `Search ${options.label}`,
    oninput: narrow,
  });

  function narrow() {
    const wanted = search.value.trim().toLowerCase();
    const found = !wanted ? rows : rows.filter((row) => texts.some(({ key, value }) =>
      String((value ? value(row) : row[key]) ?? "").toLowerCase().includes(wanted)));
    const share = found.reduce((sum, row) => sum + row.share, 0);
    fill(status, wanted && `${count(found.length)} of `, plural(rows.length, "row"),
      wanted && !overlapping && share > 0 && `, ${percent(share)} in all`);
    table.setRows(found);
  }

  return {
    element: card([options.label, badge], above,
      h("div", { class: "toolbar" }, search, status, tools), table.element, below),

    /**
     * @param {Row[]} next
     * @param {Partial<Record<"badge" | "above" | "tools" | "below", Child>>} words
     */
    show(next, words) {
      rows = next;
      fill(badge, words.badge);
      fill(above, words.above);
      fill(tools, words.tools);
      fill(below, words.below);
      narrow();
    },
  };
}
