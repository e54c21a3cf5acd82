// A tree of rows with figures. It is one stop for the Tab key, and has the keys of a tree view.

import { fill, h } from "../dom.js";
import { percent } from "../format.js";
import { moveAmongRows } from "../table.js";
import { fittedName } from "./flame-words.js";

/** @typedef {import("../dom.js").Child} Child */

/**
 * @typedef {object} TreeRow
 * @property {string} label
 * @property {boolean} selected
 * @property {number[]} children in the order to show them
 * @property {string} amount
 * @property {number | null} share
 * @property {number} bar its length, 0 to 1
 * @property {number} [reach] the length of a fainter bar behind it
 * @property {string} [scope] what the figures hold, in a word
 * @property {Child} [icon] before the label
 * @property {Child} [remark] after it
 */

/**
 * @typedef {object} TreeOptions
 * @property {string} label
 * @property {Set<number>} open the rows that show their children; the tree changes it
 * @property {(id: number) => void} choose
 * @property {() => void} toggled
 */

// In pixels.
const INDENT = 10;
const FIGURES = 184;
const LETTER = 7.2;
const NARROWEST_NAME = 180;

/** @param {TreeOptions} options */
export function createTree({ label, open, choose, toggled }) {
  let current = 0;

  /**
   * @param {number} id
   * @param {TreeRow} row
   * @param {number[]} above its ancestors, the nearest last
   * @param {number} width of the tree
   */
  function line(id, row, above, width) {
    const indent = INDENT * Math.max(0, above.length - 1);
    const name = fittedName(row.label, Math.max(NARROWEST_NAME, width - FIGURES - indent) / LETTER);
    // A root that closed would leave nothing to see.
    const folds = above.length > 0 && row.children.length > 0;
    const toggle = () => {
      if (!open.delete(id)) open.add(id);
      toggled();
    };
    /** @param {KeyboardEvent} event */
    function onkeydown(event) {
      const shown = open.has(id) && row.children.length > 0;
      if (event.altKey) return;
      if (event.key === "Enter" || event.key === " ") choose(id);
      else if (event.key === "ArrowRight" && shown) focus(row.children[0]);
      else if (event.key === "ArrowLeft" && !(shown && folds)) focus(above[above.length - 1]);
      else if (event.key !== "ArrowRight" && event.key !== "ArrowLeft") return;
      else if (folds) toggle();
      event.preventDefault();
    }
    /** @param {MouseEvent} event */
    function onclick({ target }) {
      if (folds && target === twisty) toggle();
      else choose(id);
    }
    const twisty = h("span", {
      class: "twisty", "aria-hidden": true, style: { "margin-left": `${indent}px` },
    }, folds && (open.has(id) ? "▾" : "▸"));
    const style = { "--bar-end": `${100 * row.bar}%`, "--reach": `${100 * (row.reach ?? 0)}%` };
    return h("div", {
      role: "treeitem", tabindex: -1, "data-id": id, "aria-level": above.length + 1,
      "aria-selected": row.selected, "aria-expanded": folds ? open.has(id) : null,
      onclick, onkeydown, onfocus: () => makeCurrent(id),
    },
    h("span", { class: "figures" },
      h("span", { "data-key": "share" }, percent(row.share)),
      h("span", { "data-key": "amount", style }, row.amount),
      row.scope !== undefined && h("span", { "data-key": "scope", class: row.scope }, row.scope)),
    twisty, row.icon,
    h("span", { "data-key": "label", title: row.label }, name), row.remark);
  }

  /** @param {number} id */
  function rowOf(id) {
    return /** @type {HTMLElement | null} */ (element.querySelector(`[data-id="${id}"]`));
  }

  /** @param {number} id */
  function makeCurrent(id) {
    current = id;
    element.querySelector('[tabindex="0"]')?.setAttribute("tabindex", "-1");
    rowOf(id)?.setAttribute("tabindex", "0");
  }

  /** @param {number} id */
  function focus(id) {
    rowOf(id)?.focus();
  }

  const element = h("div", { class: "tree", role: "tree", "aria-label": label });
  element.addEventListener("keydown", (event) => moveAmongRows(event, element));

  return {
    element,
    focus,
    /**
     * @param {number[]} roots
     * @param {(id: number) => TreeRow} describe
     */
    draw(roots, describe) {
      const { scrollTop, scrollLeft, clientWidth } = element;
      const lines = [];
      const waiting = roots.map((id) => ({ id, above: /** @type {number[]} */ ([]) })).reverse();
      for (let next = waiting.pop(); next; next = waiting.pop()) {
        const row = describe(next.id);
        const above = [...next.above, next.id];
        lines.push(line(next.id, row, next.above, clientWidth));
        if (!open.has(next.id)) continue;
        for (const id of [...row.children].reverse()) waiting.push({ id, above });
      }
      const focused = element.contains(document.activeElement);
      fill(element, lines);
      element.scrollTo(scrollLeft, scrollTop);
      makeCurrent(rowOf(current) ? current : roots[0]);
      if (focused) rowOf(current)?.focus({ preventScroll: true });
    },
    /**
     * Scrolls the tree, but not the page, to a row.
     * @param {number} id
     */
    reveal(id) {
      const top = rowOf(id)?.offsetTop;
      if (top === undefined) return;
      makeCurrent(id);
      const below = top - element.scrollTop;
      if (below < 0 || below > element.clientHeight - 20) {
        element.scrollTop = top - element.clientHeight / 2;
      }
    },
  };
}
