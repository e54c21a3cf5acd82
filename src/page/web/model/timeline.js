/* Each lane's time by bin and part, for drawing. */
import {
  PARTS, PLAIN_PARTS, SAMPLED_STATES, edgeAt, ledgerWithin, sum, visitMoments,
} from "./values.js";

/** @typedef {import("./types.js").Model} Model */

/**
 * The range of at least one bin that is nearest to two times; null if that is all the time.
 * @param {Model} model
 * @param {number} from
 * @param {number} to
 * @returns {import("./types.js").Range | null}
 */
export function snapRange(model, from, to) {
  const { edges } = model.data;
  let [first, end] = [edgeAt(model, Math.min(from, to)), edgeAt(model, Math.max(from, to))];
  if (first === end) {
    const before = first > 0 && ((from + to) / 2 < edges[first] || first === edges.length - 1);
    [first, end] = before ? [first - 1, first] : [first, first + 1];
  }
  return first === 0 && end === edges.length - 1 ? null : { from: edges[first], to: edges[end] };
}

/**
 * @param {import("./types.js").Lane} lane
 * @param {number} bins
 */
function splitLane(lane, bins) {
  /** @type {number[][][]} values by state, bin and part; a bin without samples has none */
  const seen = PLAIN_PARTS.map(() => []);
  visitMoments(lane, (bin, state, part, path, value) => {
    if (value <= 0) return;
    seen[state][bin] = seen[state][bin] ?? PARTS.map(() => 0);
    seen[state][bin][part] += value;
  });
  const seconds = new Float64Array(bins * PARTS.length);
  for (let bin = 0; bin < bins; bin++) {
    ledgerWithin(lane, bin, bin + 1).forEach((amount, state) => {
      // A moment stands for its neighbours too, so a bin without one is like the nearest with one.
      const sampled = state < SAMPLED_STATES && amount > 0 && seen[state].length > 0;
      let values;
      for (let away = 0; sampled && !values; away++) {
        values = seen[state][bin + away] ?? seen[state][bin - away];
      }
      const scale = values ? amount / sum(values) : 0;
      values?.forEach((value, part) => (seconds[bin * PARTS.length + part] += value * scale));
      if (!values) seconds[bin * PARTS.length + PLAIN_PARTS[state]] += amount;
    });
  }
  return seconds;
}

/** @type {WeakMap<Model, {edges: number[], lanes: Float64Array[]}>} */
const timelines = new WeakMap();

/**
 * A lane has seconds at bin * PARTS.length + part.
 * @param {Model} model
 */
export function timeline(model) {
  const { edges, lanes } = model.data;
  const made = timelines.get(model) ??
    { edges, lanes: lanes.map((lane) => splitLane(lane, edges.length - 1)) };
  timelines.set(model, made);
  return made;
}
