// The steps of the heat map's colours.

/** matrix.css has a colour for each. */
export const STEPS = 8;

/**
 * @typedef {object} HeatScale
 * @property {boolean} logarithmic
 * @property {number[]} edges of the steps, one more than there are
 * @property {(value: number) => number} stepOf
 */

/**
 * Linear from 0, so that values that are nearly equal look it. Where that would put many values of
 * different sizes in the lowest step, it is logarithmic.
 * @param {number[]} values all above 0
 * @returns {HeatScale}
 */
export function heatScale(values) {
  const low = values.reduce((a, b) => Math.min(a, b), Infinity);
  const high = values.reduce((a, b) => Math.max(a, b), 0);
  const logarithmic = high > 100 * low;
  const edges = Array.from({ length: STEPS + 1 }, (_, step) =>
    (logarithmic ? low * (high / low) ** (step / STEPS) : high * step / STEPS));
  /** @param {number} value */
  const stepOf = (value) => edges.slice(1, STEPS).filter((edge) => value > edge).length;
  return { logarithmic, edges, stepOf };
}

/**
 * Which of so many entries of an axis get a label: every 1st, 2nd, 4th and so on.
 * @param {number} entries
 * @param {number} room for so many labels
 */
export function labelled(entries, room) {
  const stride = 2 ** Math.max(0, Math.ceil(Math.log2(entries / room)));
  return Array.from({ length: Math.ceil(entries / stride) }, (_, index) => index * stride);
}
