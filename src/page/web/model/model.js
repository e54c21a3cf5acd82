/* Unpacks what every pane needs of the embedded data. */
import { describeIoGap, timesIo } from "./io.js";
import { createPlaces, laneLabels } from "./places.js";
import { PARTS, SHOWN_PARTS } from "./values.js";

/** @typedef {import("./types.js").Metric} Metric */
/** @typedef {import("./types.js").PageData} PageData */

const SOURCE_WARNINGS = {
  ok: null,
  newer: "This file is newer than the build, so the text shown may not be what ran.",
  changed: "This file changed since the build, so its text is left out; " +
    "--source-dir can name a copy.",
  missing: "This file was not found; --source-dir says where it is now.",
  left_out: "The text of this file is not in the page.",
};

/** @param {PageData} data */
function unpackPaths({ paths: { up, place, places } }) {
  /** @type {import("./types.js").Tree} */
  const tree = { parent: [-1], func: [0], depth: [-1], children: [[]], outermost: [true] };
  const [parent, node, charged] = [0, 0, 0].map(() => new Int32Array(up.length));
  /** @type {Map<string, number>} */
  const known = new Map();
  for (let path = 1; path < up.length; path++) {
    parent[path] = path - up[path];
    charged[path] = places.user[place[path]] ? path : charged[parent[path]];
    const [caller, func] = [node[parent[path]], places.func[place[path]]];
    const key = `${caller} ${func}`;
    node[path] = known.get(key) ?? tree.func.length;
    if (node[path] < tree.func.length) continue;
    let same = caller;
    while (same > 0 && tree.func[same] !== func) same = tree.parent[same];
    known.set(key, node[path]);
    tree.children[caller].push(node[path]);
    tree.parent.push(caller);
    tree.func.push(func);
    tree.depth.push(tree.depth[caller] + 1);
    tree.children.push([]);
    tree.outermost.push(same === 0);
  }
  return { tree, paths: { parent, node, charged } };
}

/** @param {PageData} data */
function listMetrics(data) {
  /** @type {Metric[]} */
  const metrics = [{ id: "time", label: "time", kind: "time", bucket: -1 }];
  for (const bucket of SHOWN_PARTS) {
    const part = PARTS[bucket];
    if (part.id !== "io" || timesIo(data)) metrics.push({ ...part, kind: "part", bucket });
  }
  data.events.forEach((label, index) => {
    if (label === null) return;
    metrics.push({ id: `event:${label}`, label, kind: "event", bucket: PARTS.length + index });
  });
  return metrics;
}

/** @param {PageData} data */
function writeNotes({ run, groups, lanes, paths, functions }) {
  const count = (/** @type {number} */ number) => number.toLocaleString("en-US");
  const share = (100 * paths.folded_s) / run.thread_s;
  const notes = [];
  if (groups.length < run.ranks) {
    notes.push(`The ${count(run.ranks)} ranks are summed in ${groups.length} groups of ` +
      "neighbours. A page made with --rank shows some of them one by one.");
  }
  if (lanes.some((lane) => lane.first < lane.last)) {
    notes.push("Threads after a rank's first are summed in groups.");
  }
  if (paths.folded_paths) {
    notes.push(`${count(paths.folded_paths)} call paths, with ` +
      `${share >= 0.1 ? share.toFixed(1) : "under 0.1"}% of the time, are folded into ` +
      `${functions[paths.folded].name} under their callers.`);
  }
  if (lanes.some((lane) => lane.cells.thinned || lane.track.thinned)) {
    notes.push("For a part of the run, the page keeps only a fair draw of the small call paths. " +
      "Sums and the split of the time are not affected.");
  }
  return notes;
}

/** @param {PageData} data */
function nameLeftOut({ run }) {
  if (run.region !== null) return run.paused_s > 0 ? "outside, or paused" : "outside the region";
  return run.paused_s > 0 ? "paused" : null;
}

/**
 * @param {PageData} data which the model keeps, and completes
 * @returns {import("./types.js").Model}
 */
export function createModel(data) {
  for (const func of data.functions) func.label = func.label ?? func.name;
  for (const file of data.files) file.warning = SOURCE_WARNINGS[file.state];
  return {
    data,
    ...unpackPaths(data),
    metrics: listMetrics(data),
    ioGap: describeIoGap(data),
    leftOut: nameLeftOut(data),
    places: createPlaces(data),
    laneLabels: laneLabels(data),
    notes: writeNotes(data),
  };
}
