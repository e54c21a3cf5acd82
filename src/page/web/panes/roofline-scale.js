// The roofline's arithmetic: logarithmic axes, and what a roof allows.

/**
 * What the user typed, for one core; null where nothing valid was.
 * @typedef {{gflops: number | null, bandwidth: number | null}} Peaks
 */

/**
 * @typedef {object} LogAxis
 * @property {number} low
 * @property {number} high
 * @property {number[]} decades the powers of ten from `low` to `high`
 * @property {(value: number) => number} at in pixels
 */

/**
 * Whole decades that hold the values with some room, and at least two.
 * @param {number[]} values all above 0
 * @param {number} start the pixel of the low end
 * @param {number} end
 * @returns {LogAxis}
 */
export function logAxis(values, start, end) {
  const last = Math.ceil(Math.log10(Math.max(...values) * 1.3));
  const first = Math.min(Math.floor(Math.log10(Math.min(...values) / 1.3)), last - 2);
  const decades = Array.from({ length: last - first + 1 }, (_, at) => Number(`1e${first + at}`));
  return {
    low: decades[0], high: decades[last - first], decades,
    at: (value) => start + (end - start) * (Math.log10(value) - first) / (last - first),
  };
}

/**
 * The most GFLOP/s at an intensity. One peak alone does not tell.
 * @param {Peaks} peaks
 * @param {number} intensity FLOP/byte
 */
export function roofAt({ gflops, bandwidth }, intensity) {
  if (gflops === null || bandwidth === null) return null;
  const memory = bandwidth * intensity;
  return { gflops: Math.min(gflops, memory), limit: memory < gflops ? "memory" : "compute" };
}
