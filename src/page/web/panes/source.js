// Source with its cost in the margin, beside the hot lines and a function's callers and callees.

import { fill, h } from "../dom.js";
import { fileLine, percent, shortName } from "../format.js";
import { basis, byNode, nodeLine, sourceOf } from "../model/index.js";
import { createTable } from "../table.js";
import { card, empty, warning } from "../widgets.js";
import { callsCard } from "./source-calls.js";
import { createListing } from "./source-listing.js";
import { LINE, SHARE } from "./tables-columns.js";
import { chosenFunctions, chosenLines, unitWords } from "./tables-rows.js";

/** @typedef {import("../app.js").App} App */
/** @typedef {{func: number, file: string | null, line: number | null}} Target  func may be -1 */

const HOT_LINES = 12;

/**
 * A function's own hottest line; else the line that calls it most; else its definition.
 * @param {App} app
 * @param {number} func
 */
function lineOfFunction(app, func) {
  const { model, selection } = app;
  const own = chosenLines(app).find((row) => row.func === func && row.file);
  if (own) return { file: own.file, line: own.line };
  const total = byNode(model, selection)?.total ?? [];
  const [node] = model.tree.func.flatMap((f, index) => (index && f === func ? [index] : []))
    .sort((a, b) => total[b] - total[a]);
  const { file, line, user } = model.data.functions[func];
  return (node && nodeLine(model, selection, node))
    || { file: user ? (model.data.files[file]?.path ?? null) : null, line };
}

/**
 * Fills in what a spot leaves open. With no spot, it is the hottest code.
 * @param {App} app
 * @returns {Target}
 */
function resolve(app) {
  const { model } = app;
  const lines = chosenLines(app);
  /** @type {import("../app.js").Spot} */
  const spot = app.spot ?? lines.find((row) => row.file)
    ?? { func: chosenFunctions(app).find((row) => row.module)?.func };
  const { file, line = null, function: name } = spot;
  /** @param {"label" | "name"} key */
  const named = (key) => model.data.functions.findIndex((func) => func[key] === name);
  const func = spot.func
    ?? lines.find((row) => file && row.file === file && row.line === line)?.func
    ?? (named("label") < 0 ? named("name") : named("label"));
  if (file || func < 0) return { func, file: file ?? null, line };
  return { func, ...lineOfFunction(app, func) };
}

/**
 * @param {App} app
 * @param {Target} target
 */
function withoutSource({ model }, { func, file, line }) {
  if (file) return `This page does not hold ${fileLine(file, line)}.`;
  const { label, module } = model.data.functions[func] ?? {};
  if (!label) return "There is no code to show here.";
  return module
    ? `There is no source for ${shortName(label)}. Only your own code has it, if compiled with -g.`
    : `${label} is time that belongs to no line.`;
}

/** @type {import("../app.js").Pane} */
export const sourcePane = {
  id: "source",
  title: "Source",
  mount(root, app) {
    const { model } = app;
    const listing = createListing(app);
    const hot = createTable({
      label: "Hot lines",
      columns: [SHARE, { ...LINE, width: undefined }],
      limit: HOT_LINES,
      activate: ({ file, line, func }) => app.showSource({ file, line, func }),
    });
    const hotCard = card("Hot lines", hot.element);
    /** @type {HTMLSelectElement} */
    const files = h("select",
      { "aria-label": "File", onchange: () => app.showSource({ file: files.value }) });
    const words = h("div");
    const note = h("p", { class: "note" });
    const main = h("section", { class: "card" },
      h("div", { class: "toolbar" }, files), words, listing.element, note);
    const calls = h("div", { class: "calls" });
    const layout = h("div", {}, main, h("div", {}, calls, hotCard));
    fill(root, layout);

    /** @type {import("../app.js").Spot | null | undefined} */
    let asked;
    /** @type {Target} */
    let target;

    /**
     * @param {import("../model/types.js").Row[]} lines
     * @param {string | null} shown
     */
    function listFiles(lines, shown) {
      const shares = new Map(model.data.files
        .filter(({ path, stretches }) => stretches.length || path === shown)
        .map(({ path }) => [path, 0]));
      for (const { file, share } of lines) shares.set(file, (shares.get(file) ?? 0) + share);
      fill(files, [...shares].sort((a, b) => b[1] - a[1]).map(([path, share]) =>
        h("option", { value: path }, `${path} (${percent(share)})`)));
      files.value = shown ?? "";
      files.hidden = shares.size === 0;
    }

    return () => {
      // A new filter changes the figures, but leaves the reader where they are.
      const moved = asked !== app.spot;
      if (moved) [asked, target] = [app.spot, resolve(app)];
      const lines = chosenLines(app).filter((row) => row.file && row.value);
      const source = target.file ? sourceOf(model, app.selection, target.file) : null;
      const { reason } = basis(model, app.selection);

      layout.className = source ? "source" : "source bare";
      listFiles(lines, source && target.file);
      hot.setRows(lines);
      hotCard.hidden = lines.length === 0;
      fill(calls, target.func >= 0 && callsCard(app, target.func, source ? 20 : 64));
      fill(words, reason && warning(reason), source?.warning && warning(source.warning),
        !source && empty(withoutSource(app, target)));
      fill(note, source && unitWords(app));
      listing.show(source, target.line, moved);
    };
  },
};
