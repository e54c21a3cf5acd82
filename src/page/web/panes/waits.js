// Each wait beside its cause, with a way to both lines.

import { fill, h } from "../dom.js";
import { count, percent, plural, seconds, shortName } from "../format.js";
import { createTable } from "../table.js";
import { bar, card, cutWords, sourceLink, warningsOn, wholeRun } from "../widgets.js";

/** @typedef {import("../app.js").App} App */
/** @typedef {import("../model/types.js").Row} Row */
/** @typedef {import("../dom.js").Child} Child */

const LONGEST_LIST = 24;

/** @param {Row} wait */
function waitWords({ kind, call }) {
  switch (kind) {
    case "late_sender": return `For a sender in ${call}`;
    case "late_receiver": return `For a receiver in ${call}`;
    case "openmp_barrier": return "At an OpenMP barrier";
    case "openmp_lock": return `For an OpenMP ${call === "critical" ? "critical section" : "lock"}`;
    case "openmp_idle": return "OpenMP workers idle";
    default: return `For the others in ${call}`;
  }
}

/**
 * "ranks 0-3", or for a long list "512 ranks (1,3,5,…)".
 * @param {Row} wait
 * @param {string} key
 * @param {string} noun
 */
function listWords(wait, key, noun) {
  const [list, length] = [wait[key], wait[`${key}_count`]];
  if (!length) return null;
  if (list.length <= LONGEST_LIST) return `${noun}${length > 1 ? "s" : ""} ${list}`;
  return `${plural(length, noun)} (${list.split(",", 3).join(",")},…)`;
}

/** @param {Row} wait */
function causeWords(wait) {
  if (wait.verdict === "no_cpu") return "Having no CPU, and not the code";
  if (wait.verdict === "kernel") return "Longer in the kernel, as on page faults or I/O";
  if (wait.verdict !== "code") return "Too little evidence to name any code";
  const name = shortName(wait.cause_function ?? "");
  const where = wait.cause_call ? `${wait.cause_call} from ${name}` : name;
  if (wait.kind === "openmp_lock") return `Holding it in ${where}`;
  const serial = wait.kind === "openmp_idle" && wait.cause_threads_count &&
    wait.chained_s <= wait.wait_s / 2;
  return serial ? `The main thread alone in ${where}` : `Longer in ${where}`;
}

/**
 * @param {Child} headline
 * @param {(Node | string | null | false)[]} details
 */
function twoLines(headline, details) {
  const parts = details.filter(Boolean).map((detail) => h("span", {}, detail));
  return [h("div", {}, headline), h("div", { class: "wait-details" }, parts)];
}

/**
 * @param {App} app
 * @returns {import("../table.js").Column<Row>[]}
 */
function columnsOf(app) {
  const { run, tables } = app.model.data;
  const most = Math.max(...tables.waits.rows.map((wait) => wait.share));
  return [
    { key: "share", title: "Share", help: "Of all thread time",
      show: (share) => bar(share / most, percent(share)) },
    { key: "share_error", title: "±", help: "One standard error of the share",
      show: (error) => h("span", { class: "muted" }, percent(error)) },
    { key: "wait_s", title: "Per rank", help: `The mean over all ${count(run.ranks)} ranks`,
      show: (value) => seconds(value / run.ranks) },
    { key: "call", title: "Waiting", text: true, value: waitWords,
      show: (words, wait) => twoLines(words, [
        sourceLink(app, wait.file, wait.line),
        wait.function && `in ${shortName(wait.function, 48)}`,
        listWords(wait, "ranks", "rank"),
      ]) },
    { key: "cause_function", title: "Caused by", text: true, value: causeWords,
      show: (words, wait) => twoLines(
        h("span", { class: wait.verdict === "unclear" ? "muted" : "wait-cause" }, words), [
          sourceLink(app, wait.cause_file, wait.cause_line),
          listWords(wait, "cause_ranks", "rank"),
          wait.cause_ranks_count > 1 && wait.cause_ranks === wait.ranks && wait.verdict === "code"
            && !wait.kind.startsWith("openmp") && "in turn",
          listWords(wait, "cause_threads", "thread"),
          wait.chained_s >= 0.005 * wait.wait_s &&
            `${percent(wait.chained_s / wait.wait_s, 0)} through other waits`,
        ]) },
  ];
}

/**
 * @param {HTMLElement} root
 * @param {App} app
 */
function mount(root, app) {
  const { rows, rows_cut, note, if_empty } = app.model.data.tables.waits;
  const hasLines = rows.some((wait) => wait.file || wait.cause_file);
  const table = createTable({
    label: "Waits", columns: columnsOf(app), sort: "share", limit: 25, none: if_empty ?? undefined,
    activate: hasLines ? open : undefined,
  });

  /** @param {Row} wait */
  function open({ file, line, cause_file, cause_line }) {
    if (cause_file) app.showSource({ file: cause_file, line: cause_line });
    else if (file) app.showSource({ file, line });
  }

  table.setRows(rows);
  const badge = h("span");
  fill(root, card(["Waits and their causes", badge],
    warningsOn(app, /\bwait(s|ing in)\b/),
    note && h("p", {}, note),
    h("div", { class: "waits" }, table.element),
    rows.length > 0 && h("p", { class: "note" },
      "A wait is the time until the other side arrives. Its cause is what took longer on the late ",
      "side, followed through other waits to the root.",
      hasLines && " A row opens the line of its cause.",
      cutWords({ rows_cut }, "smaller wait"))));
  return () => fill(badge, wholeRun(app));
}

/** @type {import("../app.js").Pane} */
export const waitsPane = { id: "waits", title: "Waits", mount };
