// The page's numbers against the JSON views.

import assert from "node:assert/strict";
import { test } from "node:test";
import {
  EVERYTHING, PARTS, basis, byMetric, byNode, byPlace, createModel, functionRows, hasRank,
  lanesOfRanks, lineRows, matrix, nodeLine, roofline, snapRange, sourceOf, timeSplit, timeline,
} from "../../src/page/web/model/index.js";
import { assertLikeViews, assertNear, loadModel } from "./model-checks.js";
import { counted, lineOf, once, phases } from "./recordings.js";

const phasesModel = once(() => loadModel(phases().html()));
const countedModel = once(() => loadModel(counted().html()));
const viewsOf = (bench, ...options) => (view) => bench.report(view, ...options);
const sum = (numbers) => numbers.reduce((a, b) => a + b, 0);

function nodeOf({ tree, data }, name) {
  const node = tree.func.findIndex((func) => data.functions[func].name === name);
  assert.ok(node > 0, name);
  return node;
}

/** The middle of the run, and the options that say the same. */
function middle(model) {
  const end = model.data.edges.at(-1);
  const range = snapRange(model, 0.3 * end, 0.8 * end);
  return [range, ["--time", `${range.from}:${range.to}`]];
}

test("model: with nothing chosen it equals the views", () => {
  assertLikeViews(phasesModel(), {}, viewsOf(phases()));
});

test("model: each row of --lines appears once with its spread, also if paths were folded", () => {
  const model = phasesModel();
  const data = { ...model.data, paths: { ...model.data.paths, folded_paths: 1 } };
  const { rows } = phases().report("--lines");
  assert.ok(rows.some((row) => !row.file));
  const spread = (row) => `${row.line ?? row.function} on ${row.max_rank}`;
  assert.deepEqual(lineRows({ ...model, data }, EVERYTHING).map(spread).sort(),
    rows.map(spread).sort());
});

test("model: one rank equals --rank", () => {
  const model = phasesModel();
  const lanes = lanesOfRanks(model, 1, 1);
  assertLikeViews(model, { lanes }, viewsOf(phases(), "--rank", 1));
  assert.deepEqual([0, 1].map((rank) => hasRank(model, { lanes }, rank)), [false, true]);
});

test("model: a range equals --time, for all places and for one thread", () => {
  const model = phasesModel();
  const [range, options] = middle(model);
  assertLikeViews(model, { range }, viewsOf(phases(), ...options));
  const lanes = [model.laneLabels.indexOf("rank 0, thread 1")];
  options.push("--rank", 0, "--thread", 1);
  assertLikeViews(model, { range, lanes }, viewsOf(phases(), ...options));
});

test("model: a page that was made with options holds just what they select", () => {
  const options = ["--rank", 1, "--time", "0.0123:", "--unfold-mpi"];
  const model = loadModel(phases().html(...options));
  assert.equal(model.data.filter, "--rank 1 --time 0.0123:");
  assert.equal(model.data.edges[0], 0.0123);
  assertLikeViews(model, {}, viewsOf(phases(), ...options));
});

test("model: a part's spread over threads is that of --threads", () => {
  const model = phasesModel();
  const threads = model.places.filter((place) => place.kind === "thread");
  const rows = phases().report("--threads").rows.filter((row) => /main|worker/.test(row.role));
  assert.equal(threads.length, 4);
  for (const { id } of model.metrics.filter(({ kind }) => kind === "part")) {
    const { values, clock } = byPlace(model, { ...EVERYTHING, metric: id });
    assert.equal(clock, "probe");
    threads.forEach((place, at) => assertNear(values[place.id], rows[at][`${id}_s`], 1e-6, id));
  }
});

test("model: a call path leads to its rank, its part and its line", () => {
  const model = phasesModel();
  const [cause, wait] = ["apply_boundary", "MPI_Recv"].map((name) => nodeOf(model, name));
  const { total } = byNode(model, EVERYTHING);
  const { values } = byPlace(model, { ...EVERYTHING, node: cause });
  const ranks = model.places.filter((place) => place.kind === "rank");
  assertNear(values[ranks[0].id], total[cause], 1e-5, "rank 0");
  assert.equal(values[ranks[1].id], 0);

  const [time, compute, mpi] = byMetric(model, { ...EVERYTHING, node: wait });
  assertNear(mpi, time, 1e-9, "MPI");
  assert.equal(compute, 0);
  assert.equal(nodeLine(model, EVERYTHING, cause).line, lineOf("page_phases.c", "the cause"));
  assert.equal(nodeLine(model, EVERYTHING, wait).line, lineOf("page_phases.c", "the wait"));

  const rows = lineRows(model, { ...EVERYTHING, node: cause });
  assertNear(sum(rows.map((row) => row.time_s)), total[cause], 1e-6, "its lines");
});

test("model: the timeline's bins add up to the threads' lives", () => {
  const model = phasesModel();
  const { edges, lanes } = timeline(model);
  lanes.forEach((seconds, lane) => {
    assertNear(sum([...seconds]), model.data.lanes[lane].thread_s, 1e-3, model.laneLabels[lane]);
    for (let bin = 0; bin + 1 < edges.length; bin++) {
      const full = sum([...seconds.subarray(bin * PARTS.length, (bin + 1) * PARTS.length)]);
      assert.ok(full >= 0 && Number.isFinite(full));
    }
  });
  // Only the main threads call MPI.
  const inMpi = lanes.map((seconds) => seconds.some((s, at) => at % PARTS.length === 1 && s > 0));
  assert.deepEqual([inMpi[1], inMpi[2], inMpi[3]], [false, true, false]);
});

test("model: a range snaps to at least one bin, and all bins are no range", () => {
  const model = phasesModel();
  const { edges } = model.data;
  const inside = (edges[3] + 3 * edges[4]) / 4;
  assert.deepEqual(snapRange(model, inside, inside), { from: edges[3], to: edges[4] });
  assert.deepEqual(snapRange(model, edges[5], -1), { from: 0, to: edges[5] });
  assert.deepEqual(snapRange(model, 1e9, 1e9), { from: edges.at(-2), to: edges.at(-1) });
  assert.equal(snapRange(model, -1, 1e9), null);
});

test("model: the margin has a line's time of --lines, beside its text", () => {
  const model = phasesModel();
  const line = lineOf("page_phases.c", "the cause");
  const row = phases().report("--lines").rows.find((known) => known.line === line);
  const source = sourceOf(model, EVERYTHING, row.file);
  const shown = source.lines.find((known) => known.line === line);
  assert.deepEqual([source.state, shown.text.trim()], ["ok", row.source]);
  assertNear(shown.time_s, row.time_s, 1e-6, "time_s");
  const elsewhere = sourceOf(model, { ...EVERYTHING, lanes: lanesOfRanks(model, 1, 1) }, row.file);
  assert.equal(elsewhere.lines.find((known) => known.line === line).time_s, 0);
  assert.equal(sourceOf(model, EVERYTHING, "no such file"), null);
});

test("model: the matrix has the program's messages", () => {
  const { cells } = matrix(phasesModel());
  assert.deepEqual(cells.map(({ from, to, messages, bytes }) => [from, to, messages, bytes]),
    [[0, 1, 10, 10 * 4096], [1, 0, 10, 10 * 64]]);
});

test("model: the cube's events are those of --functions, and have no timeline", () => {
  const model = countedModel();
  const selection = { ...EVERYTHING, metric: "event:page-faults" };
  const { self } = byNode(model, selection);
  const rows = counted().report("--functions").rows.filter((row) => row.events["page-faults"]);
  assert.ok(rows.length > 0);
  for (const row of rows) {
    const nodes = [...self.keys()]
      .filter((node) => model.data.functions[model.tree.func[node]].name === row.function);
    const namesakes = rows.filter((other) => other.function === row.function);
    assertNear(sum(nodes.map((node) => self[node])),
      sum(namesakes.map((other) => other.events["page-faults"])), namesakes.length, row.function);
  }
  const { total } = counted().report("--counters").rows.find((row) => row.event === "page-faults");
  assertNear(byPlace(model, selection).values[0], total, 1, "all");

  const [range] = middle(model);
  assert.equal(functionRows(model, { ...selection, range }), null);
  assert.match(basis(model, { ...selection, range }).reason, /no timeline/);
  assert.equal(functionRows(model, { ...EVERYTHING, range })[0].events["page-faults"], null);
  assert.match(roofline(model).reason, /flops,memory-bytes/);
});

test("model: I/O that the stacks missed is not known over time, but its sum is", () => {
  const data = structuredClone(phasesModel().data);
  data.lanes.forEach((lane) => (lane.parts.io = lane.thread_s / 4));
  // As where the kernel cannot be sampled: all of its time is on one stand-in.
  data.cells = { units: [data.run.thread_s], runs: [3, 1, data.paths.pathless[1], 1] };
  const model = createModel(data);
  assert.match(model.ioGap, /no samples/);
  assertNear(timeSplit(model, EVERYTHING).parts.io, data.run.thread_s / 4, 1e-4, "I/O");
  assert.equal(timeSplit(model, { ...EVERYTHING, range: middle(model)[0] }).parts.io, null);
});

test("model: without samples, MPI's time has no path and no timeline", () => {
  const data = structuredClone(phasesModel().data);
  data.lanes.forEach((lane) => (lane.sampled = false));
  const model = { ...phasesModel(), data };
  assert.ok(timeSplit(model, EVERYTHING).parts.mpi > 0);
  assert.equal(timeSplit(model, { ...EVERYTHING, range: middle(model)[0] }).parts.mpi, null);
  assert.equal(byNode(model, { ...EVERYTHING, metric: "mpi" }), null);
});
