/* The tables of functions and of lines, for any selection. */
import { basis, byPath, metricOf, sumByNode } from "./cube.js";
import { chosenLanes, sum } from "./values.js";

/** @typedef {import("./types.js").Model} Model */
/** @typedef {import("./types.js").Row} Row */
/** @typedef {import("./types.js").Selection} Selection */

/**
 * How paths add up to the rows of a table.
 * @typedef {object} Layout
 * @property {"functions" | "lines"} table
 * @property {"self_s" | "time_s"} seconds the key that shares are of
 * @property {(row: Row) => string} key tells a row from the others, in the view too
 * @property {Row[]} rows with what names them
 * @property {Int32Array} rowOf by path
 */

const MOSTLY = 0.5;

/**
 * @param {Layout} layout
 * @param {Float64Array} values by path
 */
function sumByRow({ rows, rowOf }, values) {
  const sums = new Float64Array(rows.length);
  values.forEach((value, path) => (sums[rowOf[path]] += value));
  return sums;
}

/**
 * @param {Model} model
 * @param {Selection} selection
 * @param {Layout} layout
 */
function addEvents(model, selection, layout) {
  const [unsampled, kernel] = model.data.paths.pathless.map((path) => layout.rowOf[path]);
  for (const row of layout.rows) row.events = Object.create(null);
  for (const { id, label } of model.metrics.filter(({ kind }) => kind === "event")) {
    const values = byPath(model, { ...selection, metric: id });
    const sums = values && sumByRow(layout, values);
    // Its events may all be among those that no sample saw.
    const hidden = sums && sums[unsampled] > MOSTLY * sum(sums);
    layout.rows.forEach((row, at) => {
      const known = sums && at !== kernel && (sums[at] > 0 || !hidden);
      row.events[label] = known ? Math.max(Math.round(sums[at]), 0) : null;
    });
  }
}

/**
 * The view knows more of the whole run than the cube does, and has folded nothing.
 * @param {Model} model
 * @param {Layout} layout
 */
function adoptView({ data }, { table, seconds, key, rows }) {
  const byKey = new Map(rows.map((row) => [key(row), row]));
  let unfolded = 0;
  for (const known of data.tables[table].rows) {
    const row = byKey.get(key(known));
    const more = known[seconds] - (row?.[seconds] ?? 0);
    if (row) Object.assign(row, known);
    else if (data.paths.folded_paths) rows.push({ ...known, func: -1, total_value: known.total_s });
    unfolded += more;
  }
  const folded = rows.find((row) => row.func >= 0 && row.func === data.paths.folded);
  if (!folded) return;
  const left = Math.max(folded[seconds] - unfolded, 0);
  const scale = left / (folded[seconds] || 1);
  for (const name of ["self_s", "total_s", "time_s", "library_s", "mean_s", "share"]) {
    if (name in folded) folded[name] *= scale;
  }
  for (const name of Object.keys(folded.events)) folded.events[name] = null;
}

/**
 * @param {Model} model
 * @param {Selection} selection
 * @param {Layout} layout whose rows have their seconds
 * @param {Float64Array} time by path
 */
function finish(model, selection, layout, time) {
  const { data } = model;
  const metric = metricOf(model, selection);
  const { thread_s: all, ranks, samples } = basis(model, selection);
  const pathless = new Set(data.paths.pathless);
  const exact = new Set([...pathless].map((path) => layout.rowOf[path]));
  const sampled = all - sum([...pathless].map((path) => time[path]));
  layout.rows.forEach((row, at) => {
    const seconds = row[layout.seconds];
    const variance = exact.has(at) ? 0 : (seconds * Math.max(sampled - seconds, 0)) / samples;
    Object.assign(row, {
      share: all > 0 ? seconds / all : null,
      share_error: all > 0 && Number.isFinite(variance) ? Math.sqrt(variance) / all : null,
      mean_s: seconds / ranks,
      min_s: null,
      max_s: null,
      max_rank: null,
      derived: {},
    });
  });
  addEvents(model, selection, layout);
  const everywhere = chosenLanes(model, selection).length === data.lanes.length;
  if (everywhere && !selection.range && !selection.node && metric.kind !== "part") {
    adoptView(model, layout);
  }
  for (const row of layout.rows) {
    row.value = metric.kind === "event" ? row.events[metric.label] ?? null : row[layout.seconds];
    if (metric.kind !== "event" && "total_s" in row) row.total_value = row.total_s;
  }
  const shown = (/** @type {Row} */ row) =>
    row[layout.seconds] > 0 || row.total_s > 0 || row.total_value > 0 ||
    (metric.kind !== "part" && Object.values(row.events).some(Boolean));
  return layout.rows.filter(shown).sort((a, b) =>
    b.value - a.value || (b.total_value ?? 0) - (a.total_value ?? 0));
}

/**
 * The metric's values by path, and the seconds that go with them.
 * @param {Model} model
 * @param {Selection} selection
 */
function measure(model, selection) {
  const values = byPath(model, selection);
  const counted = metricOf(model, selection).kind === "event";
  const time = counted ? byPath(model, { ...selection, metric: "time" }) : values;
  return values && time && { values, time };
}

/** @type {(model: Model, func: number) => Row} */
function naming({ data }, func) {
  const { name, label, module } = data.functions[func];
  return { func, function: name, label, module };
}

/**
 * As --functions; null if the metric cannot be told.
 * @param {Model} model
 * @param {Selection} selection
 */
export function functionRows(model, selection) {
  const { data, tree } = model;
  const measured = measure(model, selection);
  if (!measured) return null;
  const rows = data.functions.map(({ file, line }, func) => ({
    ...naming(model, func),
    file: data.files[file]?.path ?? null,
    line: line || null,
    self_s: 0,
    total_s: 0,
    total_value: 0,
  }));
  const [time, values] = [measured.time, measured.values].map((at) => sumByNode(model, at));
  for (let node = 1; node < tree.func.length; node++) {
    const row = rows[tree.func[node]];
    row.self_s += time.self[node];
    row.total_s += tree.outermost[node] ? time.total[node] : 0;
    row.total_value += tree.outermost[node] ? values.total[node] : 0;
  }
  const rowOf = model.paths.node.map((node) => tree.func[node]);
  /** @type {Layout} */
  const layout = { table: "functions", seconds: "self_s", key: (row) => row.label, rows, rowOf };
  return finish(model, selection, layout, measured.time);
}

/**
 * @param {import("./types.js").SourceFile | undefined} file
 * @param {number} line
 */
function textOf(file, line) {
  const stretch = file?.stretches.find(({ first, lines }) => line < first + lines.length);
  return stretch?.lines[line - stretch.first]?.trim() ?? null;
}

/** @type {Layout["key"]} */
const lineKey = (row) => JSON.stringify([row.file, row.line ?? row.label]);

/**
 * As --lines; null if the metric cannot be told.
 * @param {Model} model
 * @param {Selection} selection
 */
export function lineRows(model, selection) {
  const { data, paths } = model;
  const { place, places } = data.paths;
  const measured = measure(model, selection);
  if (!measured) return null;
  const spotOf = paths.charged.map((charged, path) => place[charged || path]);
  const weights = new Float64Array(places.func.length);
  spotOf.forEach((spot, path) => (weights[spot] += measured.time[path]));

  // Functions can share a line. The one with most of its time comes first, and names it.
  /** @type {Map<string, number>} */
  const byKey = new Map();
  /** @type {Row[]} */
  const rows = [];
  const rowOfSpot = new Int32Array(weights.length);
  for (const spot of [...weights.keys()].sort((a, b) => weights[b] - weights[a])) {
    const file = data.files[places.file[spot]];
    const line = (file && places.line[spot]) || null;
    const row = { ...naming(model, places.func[spot]), file: file?.path ?? null, line };
    const key = lineKey(row);
    rowOfSpot[spot] = byKey.get(key) ?? rows.length;
    if (byKey.has(key)) continue;
    byKey.set(key, rows.length);
    rows.push({ ...row, source: textOf(file, line ?? 0), self_s: 0, library_s: 0, time_s: 0 });
  }
  const rowOf = spotOf.map((spot) => rowOfSpot[spot]);
  measured.time.forEach((seconds, path) => {
    const self = !paths.charged[path] || paths.charged[path] === path;
    rows[rowOf[path]][self ? "self_s" : "library_s"] += seconds;
    rows[rowOf[path]].time_s += seconds;
  });
  /** @type {Layout} */
  const layout = { table: "lines", seconds: "time_s", key: lineKey, rows, rowOf };
  return finish(model, selection, layout, measured.time);
}
