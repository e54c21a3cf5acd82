// The efficiencies, and what ran.

import { h } from "../dom.js";
import { count, percent, seconds } from "../format.js";
import { bar, card, empty, facts, wholeRun } from "../widgets.js";

/** @typedef {import("../app.js").App} App */
/** @typedef {import("../model/types.js").Row} Row */

// POP's own threshold for an efficiency that is worth a look.
const LOW = 0.8;
const LONG_LIST = 120;

/** @type {Record<string, string>} */
const NAMES = {
  parallel: "Parallel",
  mpi_parallel: "MPI",
  openmp: "OpenMP",
  openmp_serial: "serial code",
  openmp_region: "regions",
};

/** @param {Row} row */
function efficiency({ metric, value, depth, meaning, ideal_wall_s: ideal }) {
  const name = NAMES[metric] ?? metric.replace(/^[a-z]+_/, "").replace(/_/g, " ");
  const gain = ideal === null ? "" : `\nAt 100%, the run would take ${seconds(ideal)}`;
  return h("li", { "data-key": metric, "aria-level": depth + 1, title: meaning + gain },
    h("span", { style: { "padding-left": `${14 * depth}px` } }, name),
    h("span", { class: value !== null && value < LOW && "low" }, bar(value, percent(value))));
}

/** @param {App} app */
export function efficiencyCard(app) {
  const { rows, headline, if_empty: why } = app.model.data.tables.efficiency;
  const title = ["Efficiency", wholeRun(app)];
  if (!rows.length) return card(title, empty(why ?? "Not measured."));
  return card(title,
    h("p", {}, headline),
    h("ul", { class: "efficiencies", "aria-label": "Efficiencies" }, rows.map(efficiency)),
    h("p", { class: "note" }, "POP's model: each is the product of those indented under it. ",
      "MPI_Init and MPI_Finalize are left out."));
}

/**
 * One a line. A long list is folded.
 * @param {string[]} texts
 */
function lines(texts) {
  const all = texts.map((text) => h("div", {}, text));
  if (texts.join().length <= LONG_LIST) return all.length > 0 && all;
  return h("details", {}, h("summary", {}, `${texts[0].slice(0, 24)}…`), all);
}

/** @param {App} app */
export function runCard({ model }) {
  const { run, quality } = model.data;
  // Rounded down, so that 100% means all.
  const complete = quality.complete_stacks === null
    ? ""
    : `, ${percent(Math.floor(1000 * quality.complete_stacks) / 1000)} of stacks complete`;
  const overhead = quality.overhead?.share;
  const moreHosts = run.host_count - run.hosts.length;
  return card("The run",
    facts([
      ["Command", lines([run.command])],
      ["Folder", run.directory],
      ["Launch", run.launch],
      ["Hosts", lines([run.hosts.join(", ") + (moreHosts ? ` and ${count(moreHosts)} more` : "")])],
      ["Ranks", quality.partial
        && `${count(quality.ranks_present)} of ${count(quality.ranks_expected)} have a file`],
      ["CPUs", lines(run.bindings.map((/** @type {Row} */ b) => `${b.cpus} for rank ${b.ranks}`))],
      ["Settings", lines(Object.entries(run.environment).map((pair) => pair.join("=")))],
      ["Built", lines(run.compilers.map((/** @type {Row} */ c) => `${c.module}: ${c.flags}`))],
      ["Samples", `${count(quality.samples)} at ${count(run.sample_hz)} Hz${complete}, `
        + `${count(quality.lost_samples)} lost`],
      ["Overhead", overhead > 0 && `about ${Number((100 * overhead).toPrecision(1))}%`
        + (run.paused_s > 0 || run.region !== null ? " of the whole run" : "")],
    ]),
    model.notes.map((note) => h("p", { class: "note" }, note)));
}
