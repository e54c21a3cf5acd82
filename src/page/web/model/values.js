/* Reads the embedded cells, and shares a range of time out among call paths as slice.c does. */

/** @typedef {import("./types.js").Lane} Lane */
/** @typedef {import("./types.js").Model} Model */
/** @typedef {import("./types.js").Range} Range */
/** @typedef {import("./types.js").Selection} Selection */
/** @typedef {(bucket: number, path: number, value: number) => void} Visit */

/** @type {Selection} */
export const EVERYTHING = Object.freeze({ range: null, lanes: null, node: null, metric: "time" });

/**
 * In the order of their buckets.
 * @type {{id: import("./types.js").Part, label: string}[]}
 */
export const PARTS = [
  { id: "compute", label: "compute" },
  { id: "mpi", label: "MPI" },
  { id: "openmp", label: "OpenMP wait" },
  { id: "kernel", label: "kernel" },
  { id: "blocked", label: "blocked" },
  { id: "runqueue", label: "waiting for a CPU" },
  { id: "io", label: "I/O" },
];

/** Their buckets in the order for people, which has I/O beside the two that it comes out of. */
export const SHOWN_PARTS = [0, 1, 2, 6, 3, 4, 5];

/** By state of the ledger, its part where no stack says more. */
export const PLAIN_PARTS = [0, 3, 4, 5, 0];
export const STATES = PLAIN_PARTS.length;

/** The first states of the ledger, which have samples. */
export const SAMPLED_STATES = 3;

/** @param {ArrayLike<number>} numbers */
export function sum(numbers) {
  return Array.from(numbers).reduce((all, number) => all + number, 0);
}

/**
 * @param {number[]} runs
 * @param {(run: number) => number} unitOf
 * @param {Visit} visit
 */
function visitRuns(runs, unitOf, visit) {
  for (let at = 0, run = 0, bucket = 0; at < runs.length; run++) {
    const unit = unitOf(run);
    bucket += runs[at++];
    for (let left = runs[at++], path = 0; left > 0; left--) {
      path += runs[at++];
      visit(bucket, path, runs[at++] * unit);
    }
  }
}

/**
 * @param {import("./types.js").Cells} cells
 * @param {Visit} visit
 */
export function visitCells(cells, visit) {
  visitRuns(cells.runs, (run) => cells.units[run], visit);
}

/**
 * @param {Lane} lane
 * @param {(bin: number, state: number, part: number, path: number, value: number) => void} visit
 */
export function visitMoments({ track }, visit) {
  visitRuns(track.runs, () => track.unit, (bucket, path, value) => {
    const slot = Math.floor(bucket / PARTS.length);
    const bin = Math.floor(slot / SAMPLED_STATES);
    visit(bin, slot % SAMPLED_STATES, bucket % PARTS.length, path, value);
  });
}

/**
 * The index of the edge that is nearest to a time.
 * @param {Model} model
 * @param {number} time
 */
export function edgeAt({ data: { edges } }, time) {
  const after = edges.findIndex((edge) => edge >= time);
  if (after <= 0) return after < 0 ? edges.length - 1 : 0;
  return time - edges[after - 1] < edges[after] - time ? after - 1 : after;
}

/**
 * Seconds by state, from one edge to another.
 * @param {Lane} lane
 * @param {number} first
 * @param {number} end
 */
export function ledgerWithin({ track }, first, end) {
  const changes = PLAIN_PARTS.map(() => 0);
  for (let at = first * STATES; at < end * STATES; at++) changes[at % STATES] += track.ledger[at];
  // An entry that fell back must not leave the others adding up to more than the range.
  const gains = changes.map((change) => Math.max(change, 0));
  const scale = Math.max(sum(changes), 0) / (sum(gains) || 1);
  return gains.map((gain) => gain * scale * track.unit);
}

/**
 * @param {Model} model
 * @param {Lane} lane
 * @param {Range | null} range
 * @param {Visit} visit
 */
export function visitLane(model, lane, range, visit) {
  if (!range) {
    visitCells(lane.cells, visit);
    return;
  }
  const [first, end] = [edgeAt(model, range.from), edgeAt(model, range.to)];
  const seconds = ledgerWithin(lane, first, end);
  const values = seconds.map(() => 0);
  visitMoments(lane, (bin, state, part, path, value) => {
    if (first <= bin && bin < end) values[state] += value;
  });
  visitMoments(lane, (bin, state, part, path, value) => {
    if (first <= bin && bin < end && value > 0) {
      visit(part, path, (seconds[state] * value) / values[state]);
    }
  });
  values.forEach((value, state) => {
    if (!value) visit(PLAIN_PARTS[state], model.data.paths.pathless[state], seconds[state]);
  });
}

/**
 * @param {Model} model
 * @param {Selection} selection
 */
export function chosenLanes({ data }, { lanes }) {
  return lanes ? [...new Set(lanes)].map((lane) => data.lanes[lane]) : data.lanes;
}

/**
 * Visits what lies in the selection's range and places.
 * @param {Model} model
 * @param {Selection} selection
 * @param {Visit} visit
 */
export function visitChosen(model, selection, visit) {
  const { data } = model;
  const lanes = new Set(chosenLanes(model, selection));
  if (!selection.range && lanes.size === data.lanes.length) {
    visitCells(data.cells, visit);
    return;
  }
  lanes.forEach((lane) => visitLane(model, lane, selection.range, visit));
  if (selection.range) return;
  const broken = new Set(data.lanes.filter((lane) => !lanes.has(lane)).map((lane) => lane.group));
  data.groups.forEach((group, index) => broken.has(index) || visitCells(group.cells, visit));
}
