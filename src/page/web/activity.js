// The kinds of time over a run, as stacked areas and in words. The strip and the timeline share it.

import { h } from "./dom.js";
import { percent } from "./format.js";
import { PARTS } from "./model/index.js";
import { swatch } from "./widgets.js";

/**
 * Seconds by bin and part, of so many threads.
 * @typedef {{seconds: Float64Array, threads: number}} Activity
 */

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
 * @param {number[]} edges
 * @param {Activity} activity
 * @param {number} bin
 */
function sharesIn(edges, { seconds, threads }, bin) {
  const parts = seconds.subarray(bin * PARTS.length, (bin + 1) * PARTS.length);
  const sum = parts.reduce((a, b) => a + b, 0);
  const full = Math.max(sum, threads * (edges[bin + 1] - edges[bin]));
  return parts.map((part) => part / (full || 1));
}

/**
 * The height is left empty where threads had not started, or had ended.
 * @param {CanvasRenderingContext2D} context
 * @param {{top: number, width: number, height: number, colours: string[]}} box
 * @param {number[]} edges
 * @param {Activity} activity
 */
export function drawActivity(context, { top, width, height, colours }, edges, activity) {
  const xs = edges.map((edge) => Math.round(width * positionOf(edges, edge)));
  for (let bin = 0; bin + 1 < edges.length; bin++) {
    let below = 0;
    sharesIn(edges, activity, bin).forEach((share, part) => {
      // On whole pixels, since blended edges would make colours that mean nothing.
      const [from, to] = [below, (below += share)].map((sum) => Math.round(sum * height));
      if (to === from) return;
      context.fillStyle = colours[part];
      context.fillRect(xs[bin], top + height - to, xs[bin + 1] - xs[bin], to - from);
    });
  }
}

/**
 * @param {number[]} edges
 * @param {Activity} activity
 * @param {number} bin
 */
export function describeActivity(edges, activity, bin) {
  const shares = sharesIn(edges, activity, bin);
  return PARTS.flatMap(({ id, label }, part) => shares[part] < 0.0005
    ? []
    : [h("div", {}, swatch(id), `${percent(shares[part])} ${label}`)]);
}
