/* A file's text, with the selection's cost beside each line. */
import { lineRows } from "./rows.js";

/**
 * @typedef {object} SourceLine
 * @property {number} line
 * @property {string | null} text null if the page does not have it
 * @property {boolean} gap lines are left out before it
 * @property {number | null} value of the metric; these five are null if that cannot be told
 * @property {number | null} share
 * @property {number | null} time_s
 * @property {number | null} self_s
 * @property {number | null} library_s
 */

/**
 * @param {import("./types.js").Model} model
 * @param {import("./types.js").Selection} selection
 * @param {string} path
 */
export function sourceOf(model, selection, path) {
  const file = model.data.files.find((known) => known.path === path);
  if (!file) return null;
  const rows = lineRows(model, selection);
  const costs = new Map(
    (rows ?? []).filter((row) => row.file === path && row.line).map((row) => [row.line, row]),
  );
  /** @type {Map<number, string>} */
  const texts = new Map();
  for (const { first, lines } of file.stretches) {
    lines.forEach((text, at) => texts.set(first + at, text));
  }
  const numbers = [...new Set([...texts.keys(), ...costs.keys()])].sort((a, b) => a - b);
  /** @type {SourceLine[]} */
  const lines = numbers.map((line, at) => {
    const row = costs.get(line);
    const cost = (/** @type {string} */ key) => (row ? row[key] : rows && 0);
    return {
      line,
      text: texts.get(line) ?? null,
      gap: line - 1 > (numbers[at - 1] ?? 0),
      value: cost("value"),
      share: cost("share"),
      time_s: cost("time_s"),
      self_s: cost("self_s"),
      library_s: cost("library_s"),
    };
  });
  return { path, state: file.state, warning: file.warning, lines };
}

/**
 * Null if the page does not have it.
 * @param {import("./types.js").Model} model
 * @param {string | null} path
 * @param {number} line
 */
export function textAt({ data }, path, line) {
  const stretch = data.files.find((file) => file.path === path)?.stretches
    .find(({ first, lines }) => first <= line && line < first + lines.length);
  return stretch?.lines[line - stretch.first] ?? null;
}
