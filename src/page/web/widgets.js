// Small pieces that every pane uses.

import { h } from "./dom.js";
import { fileLine, plural } from "./format.js";

/** @typedef {import("./dom.js").Child} Child */
/** @typedef {import("./app.js").App} App */

/**
 * @param {Child} title
 * @param {...Child} children
 */
export function card(title, ...children) {
  return h("section", { class: "card" }, h("h2", {}, title), ...children);
}

/**
 * Says why there is nothing to show, and how to get it.
 * @param {...Child} children
 */
export function empty(...children) {
  return h("p", { class: "empty" }, ...children);
}

/**
 * @param {Child} label
 * @param {() => void} follow
 * @param {string} [title]
 */
export function link(label, follow, title) {
  return h("button", { class: "link", title, onclick: follow }, label);
}

/**
 * "file.c:12", which opens the source there. Null without a file.
 * @param {App} app
 * @param {string | null | undefined} file
 * @param {number | null | undefined} line
 */
export function sourceLink(app, file, line) {
  return file ? link(fileLine(file, line), () => app.showSource({ file, line }), file) : null;
}

/**
 * A badge for figures to which a filter in force does not apply; otherwise null.
 * @param {App} app
 * @param {{[Filter in keyof App["selection"]]?: boolean}} [applied] those that they do follow
 */
export function wholeRun(app, applied = {}) {
  const { range, lanes, node, metric } = app.selection;
  const words = [
    range && !applied.range && "whole run",
    lanes && !applied.lanes && "all places",
    node && !applied.node && "all call paths",
    metric !== "time" && !applied.metric && "not by metric",
  ];
  const text = words.filter(Boolean).join(", ");
  const title = "The filter does not apply to these figures";
  return text ? h("span", { class: "badge", title }, text) : null;
}

/** @param {string} variable of theme.css, without its dashes */
export function swatch(variable) {
  return h("span", { class: "swatch", style: { background: `var(--${variable})` } });
}

/**
 * Text on a bar.
 * @param {number | null | undefined} share of the width, 0 to 1
 * @param {Child} label
 */
export function bar(share, label) {
  return h("span", { class: "bar", style: { "--share": `${100 * (share ?? 0)}%` } }, label);
}

/**
 * Names and values, side by side.
 * @param {[string, Child][]} pairs those without a value are left out
 */
export function facts(pairs) {
  return h("dl", { class: "facts" },
    pairs.map(([name, value]) => (value ? [h("dt", {}, name), h("dd", {}, value)] : null)));
}

/**
 * The report's warnings that a pane should repeat.
 * @param {App} app
 * @param {RegExp} topic
 * @returns {HTMLElement[]}
 */
export function warningsOn({ model }, topic) {
  /** @type {string[]} */
  const texts = model.data.quality.warnings;
  return texts.filter((text) => topic.test(text)).map(warning);
}

/**
 * A sentence for under a table, with a space before it; null if the page has all rows.
 * @param {{rows_cut: number}} table
 * @param {string} noun
 */
export function cutWords({ rows_cut: cut }, noun) {
  return cut > 0 ? ` The page leaves out ${plural(cut, noun)}.` : null;
}

/** @param {string} text */
export function warning(text) {
  return h("p", { class: "warning" }, h("strong", {}, "Warning: "), text);
}
