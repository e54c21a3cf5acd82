// The kinds of time over a run, as stacked areas and in words. The strip and the timeline share it.

import { h } from "./dom.js";
import { count, percent } from "./format.js";
import { PARTS, SHOWN_PARTS, timeline } from "./model/index.js";
import { colour } from "./theme.js";
import { swatch } from "./widgets.js";

/**
 * Of so many threads, the seconds by bin and part, and by bin those that the page leaves out.
 * @typedef {{seconds: Float64Array, leftOut: Float64Array, threads: number}} Activity
 */

/** @typedef {import("./model/types.js").Model} Model */

const STRIPE_PITCH = 6;
/** Less than this of a step is the clocks' disagreement. */
const LEAST_LEFT_OUT = 0.02;
const MOST_SEEPED = 0.1;

/** In fewer pixels than this, colours are mixed and not stacked. */
export const LOWEST_STACK = 8;

/** @type {Record<string, string>} */
const PART_HELP = {
  compute: "in user mode, outside MPI and the OpenMP runtime",
  mpi: "inside MPI calls, waiting included",
  openmp: "at barriers and locks, idle between regions, and the runtime's overhead",
  io: "in calls on files, MPI-IO included",
  kernel: "system calls and page faults",
  blocked: "asleep",
  runqueue: "ready to run, with no CPU free",
};

/**
 * @param {Model} model
 * @param {string} id of a part
 */
export function partHelp({ ioGap }, id) {
  const concerned = ioGap && ["io", "kernel", "blocked"].includes(id);
  return concerned ? `${PART_HELP[id]}. ${ioGap}` : PART_HELP[id];
}

/**
 * @param {Model} model
 * @param {Iterable<number>} lanes
 * @returns {Activity}
 */
export function activityOf(model, lanes) {
  const bins = model.data.edges.length - 1;
  const [seconds, leftOut] = [new Float64Array(bins * PARTS.length), new Float64Array(bins)];
  let threads = 0;
  for (const lane of lanes) {
    const { track } = model.data.lanes[lane];
    const own = timeline(model).lanes[lane];
    for (let bin = 0; bin < bins; bin++) {
      const parts = own.subarray(bin * PARTS.length, (bin + 1) * PARTS.length);
      const [recorded, missing] = [parts.reduce((a, b) => a + b), track.left_out[bin] * track.unit];
      // The ledger runs straight between its marks, so a little of it seeps into a pause.
      const seeped = model.data.run.paused_s > 0 && !track.samples[bin] &&
        recorded < MOST_SEEPED * missing;
      leftOut[bin] += seeped ? missing + recorded : missing;
      if (!seeped) parts.forEach((value, part) => (seconds[bin * PARTS.length + part] += value));
    }
    threads += model.data.lanes[lane].threads;
  }
  return { seconds, leftOut, threads };
}

/**
 * From 0 to 1, where a time lies in the run.
 * @param {number[]} edges
 * @param {number} time
 */
export function positionOf(edges, time) {
  return (time - edges[0]) / (edges[edges.length - 1] - edges[0]);
}

/**
 * The parts' shares of a bin's time; and of all threads' time in it, the shares that are recorded
 * and left out.
 * @param {number[]} edges
 * @param {Activity} activity
 * @param {number} bin
 */
function stepOf(edges, { seconds, leftOut, threads }, bin) {
  const parts = seconds.subarray(bin * PARTS.length, (bin + 1) * PARTS.length);
  const sum = parts.reduce((a, b) => a + b, 0);
  const room = threads * (edges[bin + 1] - edges[bin]);
  const alive = Math.min(1, sum / room);
  const unseen = Math.min(1 - alive, leftOut[bin] / room);
  return {
    shares: parts.map((part) => part / (sum || 1)),
    alive,
    unseen: leftOut[bin] < LEAST_LEFT_OUT * (sum + leftOut[bin]) ? 0 : unseen,
  };
}

/**
 * The parts' colours, and stripes for time that is left out.
 * @param {CanvasRenderingContext2D} context
 */
export function paintsFor(context) {
  const tile = h("canvas", { width: STRIPE_PITCH, height: STRIPE_PITCH });
  const pen = /** @type {CanvasRenderingContext2D} */ (tile.getContext("2d"));
  pen.fillStyle = colour("stripe");
  for (let at = 0; at < STRIPE_PITCH; at++) pen.fillRect(at, STRIPE_PITCH - 1 - at, 1, 1);
  return {
    colours: PARTS.map(({ id }) => colour(id)),
    stripes: /** @type {CanvasPattern} */ (context.createPattern(tile, "repeat")),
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
 * @param {{top: number, width: number, height: number} & ReturnType<typeof paintsFor>} box
 * @param {number[]} edges
 * @param {Activity} activity
 */
export function drawActivity(context, box, edges, activity) {
  const { top, width, height, colours, stripes } = box;
  const xs = edges.map((edge) => Math.round(width * positionOf(edges, edge)));
  const channels = colours.map((hex) => (hex.match(/\w\w/g) ?? []).map((c) => parseInt(c, 16)));
  for (let bin = 0; bin + 1 < edges.length; bin++) {
    const { shares, alive, unseen } = stepOf(edges, activity, bin);
    if (unseen) {
      const lived = Math.round((alive + unseen) * height);
      context.fillStyle = stripes;
      context.fillRect(xs[bin], top + height - lived, xs[bin + 1] - xs[bin], lived);
    }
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
    else for (const part of SHOWN_PARTS) paint(colours[part], below, (below += shares[part]));
  }
}

/**
 * @param {Model} model
 * @param {Activity} activity
 * @param {number} bin
 */
export function describeActivity(model, activity, bin) {
  const { shares, alive, unseen } = stepOf(model.data.edges, activity, bin);
  const lived = alive + unseen;
  if (!lived) return [h("div", {}, "not running")];
  const { threads } = activity;
  const lines = SHOWN_PARTS.flatMap((part) => {
    const share = (shares[part] * alive) / lived;
    const { id, label } = PARTS[part];
    return share < 0.0005 ? [] : [h("div", {}, swatch(id), `${percent(share)} ${label}`)];
  });
  if (unseen) {
    lines.push(h("div", {}, swatch("stripes"), `${percent(unseen / lived)} ${model.leftOut}`));
  }
  if (lived < 0.95 && threads > 1) {
    lines.push(h("div", {},
      `About ${count(Math.max(1, lived * threads))} of ${count(threads)} threads exist then`));
  }
  return lines;
}
