// The summary's findings, each with the way to its code, and the report's warnings.

import { h } from "../dom.js";
import { plural, shortName } from "../format.js";
import { card, empty, link, sourceLink, warning, wholeRun } from "../widgets.js";

/** @typedef {import("../app.js").App} App */
/** @typedef {import("../model/types.js").Row} Row */

const OPEN_WARNINGS = 3;

/** The pane that has what an option in a piece of advice shows. */
const PANE_OF_OPTION = new Map([
  ["--lines", "lines"], ["--functions", "functions"], ["--loops", "loops"], ["--callers", "flame"],
  ["--mpi", "mpi"], ["--mpi-sites", "mpi"], ["--mpi-sizes", "mpi"], ["--mpi-matrix", "mpi"],
  ["--waits", "waits"], ["--openmp", "openmp"], ["--threads", "spread"], ["--ranks", "spread"],
  ["--io", "io"], ["--io-sites", "io"], ["--heap", "heap"], ["--heap-ranks", "heap"],
  ["--memory", "timeline"], ["--regions", "regions"],
]);

/** The pane with the evidence for a kind of finding, which its advice need not name. */
const PANE_OF_KIND = new Map([
  ["tiny_writes", "io"], ["one_rank_writes", "io"], ["all_ranks_read", "io"],
  ["heap_peak", "heap"], ["heap_leak", "heap"], ["heap_at_end", "heap"],
]);

/**
 * @param {App} app
 * @param {string} advice
 */
function withLinks(app, advice) {
  return `${advice[0].toUpperCase()}${advice.slice(1)}.`.split(/(--[a-z-]+)/).map((piece) => {
    const pane = PANE_OF_OPTION.get(piece);
    return pane && document.getElementById(`tab-${pane}`)
      ? link(piece, () => app.showPane(pane))
      : piece;
  });
}

/**
 * @param {App} app
 * @param {string} role
 * @param {string | null} name of a function
 * @param {string | null} file
 * @param {number | null} line
 */
function wayTo(app, role, name, file, line) {
  const known = name && app.model.data.functions.some((func) => func.name === name);
  const way = sourceLink(app, file, line)
    ?? (known && link(shortName(name, 48), () => app.showSource({ function: name }), name));
  return way && h("span", {}, `${role} `, way);
}

/**
 * @param {App} app
 * @param {Row} row
 */
function finding(app, row) {
  const [what, cause] = row.finding.split(/(?<=, )(?=caused by )/);
  const pane = PANE_OF_KIND.get(row.kind);
  const tab = pane && document.getElementById(`tab-${pane}`);
  const isOwnCause = !row.wait_kind &&
    ["function", "file", "line"].every((key) => row[key] === row[`cause_${key}`]);
  return h("li", { class: row.kind === "balanced" && "good" },
    h("h3", {}, what, cause && h("span", {}, cause)),
    row.advice && h("p", {}, withLinks(app, row.advice)),
    h("p", { class: "ways" },
      !isOwnCause && wayTo(app, "Cause", row.cause_function, row.cause_file, row.cause_line),
      wayTo(app, row.wait_kind ? "Wait" : "Code", row.function, row.file, row.line),
      pane && tab && h("span", {}, "More in ", link(tab.textContent, () => app.showPane(pane)))));
}

/** @param {App} app */
export function verdictCard(app) {
  const { tables, quality } = app.model.data;
  const findings = tables.summary.rows.filter((row) => row.in_verdict);
  const others = tables.summary.rows.filter((row) => !row.in_verdict);
  /** @type {HTMLElement[]} */
  const warnings = quality.warnings.map(warning);
  const more = warnings.splice(OPEN_WARNINGS);
  return card(["Verdict", wholeRun(app)],
    findings.length
      ? h("ol", { class: "findings" }, findings.map((row) => finding(app, row)))
      : empty("Nothing stands out in this run."),
    others.length > 0 && h("details", { class: "others" },
      h("summary", {}, `${plural(others.length, "more finding")}, whose times can overlap`),
      h("ol", { class: "findings" }, others.map((row) => finding(app, row)))),
    warnings,
    more.length > 0 && h("details", {},
      h("summary", {}, plural(more.length, "more warning")), more));
}
