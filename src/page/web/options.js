// The selection in words, and as the options that give the same figures on the command line.

import { plural, rangeList } from "./format.js";

/** @typedef {import("./model/types.js").Model} Model */

/**
 * "0-3,8", of stretches that may overlap.
 * @param {{first: number, last: number}[]} stretches
 */
function listOf(stretches) {
  const numbers = new Set();
  for (const { first, last } of stretches) for (let n = first; n <= last; n++) numbers.add(n);
  return rangeList([...numbers].sort((a, b) => a - b));
}

/**
 * The ranks and threads of some lanes, each null if it is all of them.
 * @param {Model} model
 * @param {number[]} chosen
 */
function placesOf({ data }, chosen) {
  const lanes = chosen.map((index) => data.lanes[index]);
  const groups = new Set(lanes.map((lane) => lane.group));
  const others = data.lanes.filter((lane) => groups.has(lane.group) && !lanes.includes(lane));
  const ranks = [...groups].map((index) => data.groups[index]);
  return {
    ranks: groups.size < data.groups.length ? listOf(ranks) : null,
    threads: others.length ? listOf(lanes) : null,
    // Two lists choose those threads in each of those ranks, and cannot leave out a rank between.
    exact: !others.some((a) => lanes.some((b) => a.first <= b.last && b.first <= a.last))
      && !(data.filter?.includes("--rank") && ranks.some((g) => g.ranks <= g.last - g.first)),
  };
}

/**
 * @param {Model} model
 * @param {number[]} lanes
 */
export function placeWords(model, lanes) {
  const { ranks, threads, exact } = placesOf(model, lanes);
  /** @type {(noun: string, list: string | null) => string | null} */
  const named = (noun, list) => list && `${noun}${/\D/.test(list) ? "s" : ""} ${list}`;
  const words = [named("rank", ranks), named("thread", threads)].filter(Boolean).join(", ");
  return exact && words
    ? words
    : plural(lanes.reduce((sum, lane) => sum + model.data.lanes[lane].threads, 0), "thread");
}

/**
 * As one word of a shell.
 * @param {string} text
 */
function quoted(text) {
  return /^[\w./:+-]+$/.test(text) ? text : `'${text.replace(/'/g, "'\\''")}'`;
}

/**
 * Such as "--time 1:2 --rank 0"; empty if there are none that say the same.
 * @param {Model} model
 * @param {import("./model/types.js").Selection} selection
 */
export function equivalentOptions(model, { range, lanes }) {
  const places = lanes && placesOf(model, lanes);
  if (places ? !places.exact : !range) return "";
  const before = [...(model.data.filter ?? "").matchAll(/(--\S+) (\S+)/g)];
  const options = new Map(before.map(([, name, value]) => [name, value]));
  if (range) options.set("--time", `${range.from}:${range.to}`);
  if (places?.ranks) options.set("--rank", places.ranks);
  if (places?.threads) options.set("--thread", places.threads);
  const { region } = model.data.run;
  if (region !== null) options.set("--region", quoted(region));
  return [...options].flat().join(" ");
}
