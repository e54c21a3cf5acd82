// Words for call paths and their amounts, in the flame graph and in the spread.

import { number, seconds } from "../format.js";

/** @typedef {import("../model/types.js").Model} Model */
/** @typedef {import("../model/types.js").Metric} Metric */

/**
 * @param {Model} model
 * @param {number} node
 */
export function nodeLabel(model, node) {
  return node ? model.data.functions[model.tree.func[node]].label : "All call paths";
}

/**
 * A name loses its template arguments, and then its scopes from the outside, until it fits or is
 * bare. Unlike shortName it spends no room on saying so, and keeps the start of what is left.
 * @param {string} name
 * @param {number} room in characters
 */
export function fittedName(name, room) {
  if (name.length <= room) return name;
  let short = name;
  for (let before = ""; before !== short;) {
    before = short;
    short = short.replace(/(?<!operator<?)<[^<>]*>/g, "");
  }
  const scopes = short.split("::");
  while (scopes.length > 1 && scopes.join("::").length > room) scopes.shift();
  return scopes.join("::") || name;
}

/** @param {import("../app.js").App} app */
export function chosenMetric({ model, selection }) {
  return model.metrics.find(({ id }) => id === selection.metric) ?? model.metrics[0];
}

/**
 * Seconds, or a count of events.
 * @param {Metric} metric
 * @param {number | null} value summed over the ranks
 * @param {number} ranks
 */
export function perRank(metric, value, ranks) {
  const mean = value === null || !ranks ? null : value / ranks;
  return metric.kind === "event" ? number(mean) : seconds(mean);
}

/**
 * What a share is of: "the time", "the time in “MPI”", "the page-faults".
 * @param {Metric} metric
 */
export function wholeOf(metric) {
  if (metric.kind === "time") return "the time";
  return metric.kind === "part" ? `the time in “${metric.label}”` : `the ${metric.label}`;
}
