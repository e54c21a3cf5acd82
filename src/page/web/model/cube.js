/* Metric, call path and place: any two give the spread over the third. */
import {
  PARTS, chosenLanes, edgeAt, ledgerWithin, sum, visitCells, visitChosen, visitLane,
} from "./values.js";

/** @typedef {import("./types.js").Lane} Lane */
/** @typedef {import("./types.js").Metric} Metric */
/** @typedef {import("./types.js").Model} Model */
/** @typedef {import("./types.js").Selection} Selection */

/** @type {(model: Model, selection: Selection) => Metric} */
export const metricOf = ({ metrics }, { metric }) =>
  metrics.find(({ id }) => id === metric) ?? metrics[0];

/** @type {(metric: Metric, bucket: number) => boolean} */
const counts = (metric, bucket) =>
  metric.kind === "time" ? bucket < PARTS.length : bucket === metric.bucket;

/** The probes' clocks know neither call paths nor moments. */
const clockOf = (/** @type {Selection} */ { node, range }) => (node || range ? "stacks" : "probe");

/**
 * Why the stacks of those lanes cannot tell the metric, or null if they can.
 * @param {Model} model
 * @param {Metric} metric
 * @param {Lane[]} lanes
 * @param {Selection} selection
 */
function obstacle({ ioGap }, metric, lanes, { range }) {
  if (metric.id === "io") {
    if (lanes.some((lane) => lane.parts.io === null)) return "I/O was not measured on every rank.";
    return lanes.some((lane) => !lane.sampled)
      ? "Without samples, the time in I/O has neither call paths nor a timeline."
      : ioGap;
  }
  if (metric.kind !== "event") {
    const needsStacks = metric.id === "mpi" || metric.id === "openmp";
    return needsStacks && lanes.some((lane) => !lane.sampled)
      ? "Without samples, the time in MPI and OpenMP has neither call paths nor a timeline."
      : null;
  }
  if (range) return "Events have no timeline, so they are not measured in a range of time.";
  return lanes.some((lane) => lane.events[metric.bucket - PARTS.length] !== null)
    ? null
    : `${metric.label} was not measured here.`;
}

/**
 * By path, whether it lies in the node.
 * @param {Model} model
 * @param {number | null} node
 * @param {boolean} self leave out what the node calls
 */
function pathsIn({ tree, paths }, node, self) {
  const inside = new Uint8Array(tree.func.length);
  inside[node ?? 0] = 1;
  for (let at = (node ?? 0) + 1; at < inside.length && !(self && node); at++) {
    inside[at] = inside[tree.parent[at]];
  }
  return paths.node.map((at) => inside[at]);
}

/**
 * The selection's values by path, or null if they cannot be told.
 * @param {Model} model
 * @param {Selection} selection
 */
export function byPath(model, selection) {
  const metric = metricOf(model, selection);
  if (obstacle(model, metric, chosenLanes(model, selection), selection)) return null;
  const inside = pathsIn(model, selection.node, false);
  const values = new Float64Array(inside.length);
  visitChosen(model, selection, (bucket, path, value) => {
    if (inside[path] && counts(metric, bucket)) values[path] += value;
  });
  return values;
}

/**
 * @param {Model} model
 * @param {Float64Array} values by path
 */
export function sumByNode({ tree, paths }, values) {
  const self = new Float64Array(tree.func.length);
  values.forEach((value, path) => (self[paths.node[path]] += value));
  const total = self.slice();
  for (let node = total.length - 1; node > 0; node--) total[tree.parent[node]] += total[node];
  // An event that subtracts counters can have a negative estimate.
  const floor = (/** @type {number} */ value) => Math.max(value, 0);
  return { self: self.map(floor), total: total.map(floor) };
}

/**
 * @param {Model} model
 * @param {Selection} selection its node is ignored
 */
export function byNode(model, selection) {
  const values = byPath(model, { ...selection, node: null });
  return values && sumByNode(model, values);
}

/**
 * @param {Model} model
 * @param {Metric} metric
 * @param {Lane[]} lanes
 * @param {Selection} selection
 * @param {number} stacks what those say of it
 */
function settle(model, metric, lanes, selection, stacks) {
  if (metric.kind !== "part" || clockOf(selection) === "stacks") {
    return obstacle(model, metric, lanes, selection) ? null : Math.max(stacks, 0);
  }
  const seconds = lanes.map((lane) => lane.parts[PARTS[metric.bucket].id]);
  return seconds.includes(null) ? null : sum(seconds.map(Number));
}

/**
 * @param {Model} model
 * @param {Selection} selection its metric is ignored
 * @param {boolean} self
 */
export function byMetric(model, selection, self = false) {
  const inside = pathsIn(model, selection.node, self);
  const sums = new Float64Array(PARTS.length + model.data.events.length);
  visitChosen(model, selection, (bucket, path, value) => (sums[bucket] += inside[path] * value));
  const lanes = chosenLanes(model, selection);
  const time = sum(sums.subarray(0, PARTS.length));
  return model.metrics.map((metric) =>
    settle(model, metric, lanes, selection, metric.kind === "time" ? time : sums[metric.bucket]),
  );
}

/**
 * @param {Model} model
 * @param {Selection} selection its lanes are ignored
 * @param {boolean} self
 */
export function byPlace(model, selection, self = false) {
  const { data, places } = model;
  const metric = metricOf(model, selection);
  const inside = pathsIn(model, selection.node, self);
  const sums = new Float64Array(places.length);
  for (let id = places.length - 1; id > 0; id--) {
    const { kind, lanes, group, parent } = places[id];
    /** @type {import("./values.js").Visit} */
    const add = (bucket, path, value) => {
      if (inside[path] && counts(metric, bucket)) sums[id] += value;
    };
    if (kind === "thread") visitLane(model, data.lanes[lanes[0]], selection.range, add);
    if (kind === "rank") visitCells(data.groups[group].cells, add);
    sums[parent] += sums[id];
  }
  const values = places.map(({ id, lanes }) =>
    settle(model, metric, lanes.map((lane) => data.lanes[lane]), selection, sums[id]),
  );
  return { values, clock: metric.kind === "part" ? clockOf(selection) : "stacks" };
}

/**
 * @param {Model} model
 * @param {Selection} selection its metric is ignored
 */
export function timeSplit(model, selection) {
  const values = byMetric(model, selection);
  /** @param {string} id */
  const valueOf = (id) => values[model.metrics.findIndex((metric) => metric.id === id)] ?? null;
  const parts = /** @type {import("./types.js").Parts} */ (
    Object.fromEntries(PARTS.map(({ id }) => [id, valueOf(id)]))
  );
  return { parts, thread_s: valueOf("time") ?? 0, clock: clockOf(selection) };
}

/**
 * @param {Model} model
 * @param {Selection} selection
 * @returns {import("./types.js").Basis}
 */
export function basis(model, selection) {
  const { range } = selection;
  const lanes = chosenLanes(model, selection);
  const [first, end] = range ? [edgeAt(model, range.from), edgeAt(model, range.to)] : [0, 0];
  const values = byPath(model, selection);
  const groups = [...new Set(lanes.map((lane) => model.data.groups[lane.group]))];
  const some = lanes.length < model.data.lanes.length;
  return {
    value: values && Math.max(sum(values), 0),
    reason: obstacle(model, metricOf(model, selection), lanes, selection),
    thread_s: sum(lanes.map((at) => (range ? sum(ledgerWithin(at, first, end)) : at.thread_s))),
    ranks: sum(groups.map((group) => group.ranks)),
    samples: sum(lanes.map((at) => (range ? sum(at.track.samples.slice(first, end)) : at.samples))),
    thinned: lanes.some((lane) => (range ? lane.track.thinned : some && lane.cells.thinned)),
  };
}

/**
 * Over the ranks of one group, with all their threads; null if the page does not hold that.
 * @param {Model} model
 * @param {Selection} selection
 * @param {number} group
 * @returns {import("./types.js").Extremes | null}
 */
export function extremesOf(model, { range, node, metric }, group) {
  const { extremes, uneven } = model.data.groups[group];
  if (range) return null;
  if (!node) return extremes[metric] ?? null;
  for (let at = 0; at < uneven.length && metric === "time"; at += 5) {
    const [path, min, minRank, max, maxRank] = uneven.slice(at, at + 5);
    if (model.paths.node[path] === node) return { min, min_rank: minRank, max, max_rank: maxRank };
  }
  return null;
}

/**
 * A node's line with the most in and under it; for a library's function, the line that calls it.
 * @param {Model} model
 * @param {Selection} selection
 * @param {number} node
 */
export function nodeLine(model, selection, node) {
  const { paths, data } = model;
  const { place, places } = data.paths;
  const values = byPath(model, { ...selection, node }) ?? new Float64Array(place.length);
  /** @type {Map<number, number>} */
  const lines = new Map();
  for (let path = values.length - 1; path > 0; path--) {
    values[paths.parent[path]] += values[path];
    const spot = place[paths.charged[path]];
    if (paths.node[path] !== node || !places.line[spot] || places.file[spot] < 0) continue;
    lines.set(spot, (lines.get(spot) ?? 0) + values[path]);
  }
  if (!lines.size) return null;
  const [hottest] = [...lines].reduce((best, next) => (next[1] > best[1] ? next : best));
  return { file: data.files[places.file[hottest]].path, line: places.line[hottest] };
}
