// The kinds of time over a run, as stacked areas and in words. The strip and the timeline share it.

import { h } from "./dom.js";
import { count, percent } from "./format.js";
import { PARTS } from "./model/index.js";
import { swatch } from "./widgets.js";

/**
 * Seconds by bin and part, of so many threads.
 * @typedef {{seconds: Float64Array, threads: number}} Activity
 */

/** In fewer pixels than this, colours are mixed and not stacked. */
export const LOWEST_STACK = 8;

/** @type {Record<string, string>} */
export const PART_HELP = {
  compute: "in user mode, outside MPI and the OpenMP runtime",
  mpi: "inside MPI calls, waiting included",
  openmp: "at barriers and locks, idle between regions, and the runtime's overhead",
  kernel: "system calls and page faults; I/O is here and in blocked",
  blocked: "asleep, as in waiting for I/O",
  runqueue: "ready to run, with no CPU free",
};

/**
 * From 0 to 1, where a time lies in the run.
 * @param {number[]} edges
 * @param {number} time
 */
export function positionOf(edges, time) {
  return (time - edges[0]) / (edges[edges.length - 1] - edges[0]);
}

/**
 * The parts' shares of a bin's time, and the share of the threads that lived in it.
 * @param {number[]} edges
 * @param {Activity} activity
 * @param {number} bin
 */
function stepOf(edges, { seconds, threads }, bin) {
  const parts = seconds.subarray(bin * PARTS.length, (bin + 1) * PARTS.length);
  const sum = parts.reduce((a, b) => a + b, 0);
  return {
    shares: parts.map((part) => part / (sum || 1)),
    alive: Math.min(1, sum / (threads * (edges[bin + 1] - edges[bin]))),
  };
}

/**
 * @param {number[][]} channels by part: red, green and blue
 * @param {Float64Array} shares
 */
function mixture(channels, shares) {
  const mixed = [0, 1, 2].map((at) =>
    Math.round(shares.reduce((sum, share, part) => sum + share * channels[part][at], 0)));
  return `rgb(${mixed})`;
}

/**
 * The height is left empty as far as threads had not started, or had ended. But one straggler
 * among thousands still shows.
 * @param {CanvasRenderingContext2D} context
 * @param {{top: number, width: number, height: number, colours: string[]}} box
 * @param {number[]} edges
 * @param {Activity} activity
 */
export function drawActivity(context, { top, width, height, colours }, edges, activity) {
  const xs = edges.map((edge) => Math.round(width * positionOf(edges, edge)));
  const channels = colours.map((hex) => (hex.match(/\w\w/g) ?? []).map((c) => parseInt(c, 16)));
  for (let bin = 0; bin + 1 < edges.length; bin++) {
    const { shares, alive } = stepOf(edges, activity, bin);
    if (!alive) continue;
    const filled = Math.max(alive * height, height < LOWEST_STACK ? 1 : 2);
    /** @type {(style: string, from: number, to: number) => void} */
    const paint = (style, from, to) => {
      const [low, high] = [Math.round(from * filled), Math.round(to * filled)];
      context.fillStyle = style;
      context.fillRect(xs[bin], top + height - high, xs[bin + 1] - xs[bin], high - low);
    };
    let below = 0;
    if (height < LOWEST_STACK) paint(mixture(channels, shares), 0, 1);
    else shares.forEach((share, part) => share && paint(colours[part], below, (below += share)));
  }
}

/**
 * @param {number[]} edges
 * @param {Activity} activity
 * @param {number} bin
 */
export function describeActivity(edges, activity, bin) {
  const { shares, alive } = stepOf(edges, activity, bin);
  if (!alive) return [h("div", {}, "not running")];
  const { threads } = activity;
  const lines = PARTS.flatMap(({ id, label }, part) => shares[part] < 0.0005
    ? []
    : [h("div", {}, swatch(id), `${percent(shares[part])} ${label}`)]);
  if (alive < 0.95 && threads > 1) {
    lines.push(h("div", {},
      `About ${count(Math.max(1, alive * threads))} of ${count(threads)} threads exist then`));
  }
  return lines;
}
