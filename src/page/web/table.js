// A sortable table. It is one stop for the Tab key, and arrows move among its rows.

import { fill, h, set } from "./dom.js";
import { UNKNOWN, count } from "./format.js";

/** @typedef {import("./dom.js").Child} Child */

/**
 * @template Row
 * @typedef {object} Column
 * @property {string} key  The JSON key that it shows, if any. Cells have it as `data-key`.
 * @property {string} title
 * @property {(row: Row) => number | string | null | undefined} [value]  To sort by; `row[key]`.
 * @property {(value: any, row: Row) => Child} [show]  Such as `seconds` of format.js.
 * @property {boolean} [text]  Aligned left, cut to fit, and sorted upwards at first.
 * @property {string} [width]  Of a text column, such as "20%". The others share what is left.
 * @property {string} [help]
 */

/**
 * @template Row
 * @typedef {object} TableOptions
 * @property {string} label
 * @property {Column<Row>[]} columns
 * @property {string} [sort]  The key to sort by at first; otherwise rows keep their order.
 * @property {(row: Row) => void} [activate]  On a click or Enter.
 * @property {string} [none]  What to say without rows.
 * @property {number} [limit]  How many rows to show before "Show more".
 */

/**
 * @template Row
 * @param {Column<Row>} column
 * @param {Row} row
 * @returns {number | string | null}
 */
function valueOf(column, row) {
  return (column.value ? column.value(row) : /** @type {any} */ (row)[column.key]) ?? null;
}

/**
 * Rows without a value come last, either way.
 * @template Row
 * @param {Row[]} rows
 * @param {Column<Row>} column
 * @param {boolean} upwards
 */
function sorted(rows, column, upwards) {
  const { compare } = new Intl.Collator("en", { numeric: true });
  const keyed = rows.map((row) => ({ row, value: valueOf(column, row) }));
  keyed.sort(({ value: a }, { value: b }) => {
    if (a === null || b === null) return Number(a === null) - Number(b === null);
    const order = typeof a === "number" ? a - Number(b) : compare(a, String(b));
    return upwards ? order : -order;
  });
  return keyed.map(({ row }) => row);
}

/**
 * @template Row
 * @param {Column<Row>} column
 * @param {Row} row
 */
function cell(column, row) {
  const value = valueOf(column, row);
  const attributes = {
    class: column.text && "text",
    "data-key": column.key,
    title: column.text && value !== null && String(value),
  };
  return h("td", attributes, column.show ? column.show(value, row) : (value ?? UNKNOWN));
}

/**
 * Moves the focus among sibling rows, of which one at a time is a stop for the Tab key.
 * @param {KeyboardEvent} event
 * @param {HTMLElement} body
 */
export function moveAmongRows(event, body) {
  const rows = /** @type {HTMLElement[]} */ ([...body.children]);
  /** @type {Record<string, number>} */
  const steps = {
    ArrowDown: 1, ArrowUp: -1, PageDown: 15, PageUp: -15, End: Infinity, Home: -Infinity,
  };
  if (!(event.key in steps)) return;
  event.preventDefault();
  const from = rows.findIndex((row) => row.contains(document.activeElement));
  const to = Math.max(0, Math.min(rows.length - 1, from + steps[event.key]));
  rows.forEach((row, index) => set(row, { tabindex: index === to ? 0 : -1 }));
  rows[to].focus();
}

/**
 * @template Row
 * @param {TableOptions<Row>} options
 * @returns {{element: HTMLElement, setRows: (rows: Row[]) => void}}
 */
export function createTable({ label, columns, sort, activate, none = "No rows.", limit = 100 }) {
  /** @type {Row[]} */
  let rows = [];
  let by = columns.find((column) => column.key === sort);
  let upwards = Boolean(by?.text);

  /** @param {Column<Row>} column */
  function heading(column) {
    const onclick = () => {
      upwards = column === by ? !upwards : Boolean(column.text);
      by = column;
      draw();
    };
    const style = column.width ? { width: column.width } : null;
    return h("th", { scope: "col", class: column.text && "text", "data-key": column.key, style },
      h("button", { title: column.help, onclick }, column.title));
  }

  /**
   * @param {Row} row
   * @param {number} index
   */
  function line(row, index) {
    /** @param {Event} event */
    const onclick = (event) => {
      if (!(/** @type {Element} */ (event.target).closest("button"))) activate?.(row);
    };
    /** @param {KeyboardEvent} event */
    const onkeydown = (event) => event.key === "Enter" && onclick(event);
    return h("tr", { tabindex: index ? -1 : 0, onclick, onkeydown },
      columns.map((column) => cell(column, row)));
  }

  function showMore() {
    const first = limit;
    limit += Math.max(100, limit);
    draw();
    /** @type {HTMLElement} */ (body.children[first]).focus();
  }

  function draw() {
    const direction = upwards ? "ascending" : "descending";
    headings.forEach((th, i) => set(th, { "aria-sort": columns[i] === by ? direction : null }));
    fill(body, (by ? sorted(rows, by, upwards) : rows).slice(0, limit).map(line));
    fill(foot,
      rows.length === 0 && h("p", { class: "empty" }, none),
      rows.length > limit && h("p", { class: "note" },
        `${count(limit)} of ${count(rows.length)} rows `,
        h("button", { onclick: showMore }, "Show more")));
  }

  const headings = columns.map(heading);
  const body = h("tbody");
  body.addEventListener("keydown", (event) => moveAmongRows(event, body));
  const foot = h("div");
  const table = h("table", { "aria-label": label, class: activate && "active" },
    h("thead", {}, h("tr", {}, headings)), body);
  return {
    element: h("div", { class: "table" }, table, foot),
    setRows(next) {
      rows = next;
      draw();
    },
  };
}
