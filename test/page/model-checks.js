// Comparisons of the page's model with the JSON views.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import {
  EVERYTHING, PARTS, basis, byNode, createModel, functionRows, lineRows, timeSplit,
} from "../../src/page/web/model/index.js";

export function loadModel(path) {
  const text = readFileSync(path, "utf8");
  const [, json] = /<script type="application\/json"[^>]*>([^<]*)</.exec(text);
  return createModel(JSON.parse(json));
}

export function assertNear(actual, expected, slack, what) {
  const near = expected === null ? actual === null : actual !== null &&
    Math.abs(actual - expected) <= slack;
  assert.ok(near, `${what}: ${actual} is not ${expected} within ${slack}`);
}

/** The page keeps five digits of a bin, and whole microseconds. */
const slackOf = (report) => 2e-5 + 1e-4 * report.run.thread_s;

/** A row that one side lacks counts as zeroes. */
function assertRows(actual, report, name, keys) {
  const sums = (rows, key) => rows.reduce(
    (all, row) => all.set(name(row), (all.get(name(row)) ?? 0) + row[key]), new Map());
  assert.ok(report.rows.length > 0);
  for (const key of keys) {
    const [got, wanted] = [sums(actual, key), sums(report.rows, key)];
    const slack = slackOf(report) / (key === "share" ? report.run.thread_s : 1);
    for (const row of new Set([...got.keys(), ...wanted.keys()])) {
      assertNear(got.get(row) ?? 0, wanted.get(row) ?? 0, slack, `${key} of ${row}`);
    }
  }
}

function treeRows(model, selection) {
  const { self, total } = byNode(model, selection);
  const paths = [""];
  return model.tree.func.slice(1).map((func, at) => {
    const node = at + 1;
    paths[node] = `${paths[model.tree.parent[node]]};${model.data.functions[func].name}`;
    return { path: paths[node], self_s: self[node], total_s: total[node] };
  });
}

/** `report` gives a view with the options that stand for the selection. */
export function assertLikeViews(model, chosen, report) {
  const selection = { ...EVERYTHING, ...chosen };
  assertRows(functionRows(model, selection), report("--functions"),
    (row) => `${row.function} in ${row.module}`, ["self_s", "total_s", "mean_s", "share"]);
  assertRows(lineRows(model, selection), report("--lines"),
    (row) => `${row.file}:${row.line ?? row.function}`, ["self_s", "library_s", "time_s"]);

  const tree = report("--tree");
  const paths = [""];
  for (const row of tree.rows) {
    row.path = paths[row.depth + 1] = `${paths[row.depth]};${row.function}`;
  }
  assertRows(treeRows(model, selection), tree, (row) => row.path, ["self_s", "total_s"]);

  const ranks = report("--ranks");
  const { parts } = timeSplit(model, selection);
  for (const { id } of PARTS) {
    const seconds = ranks.rows.map((row) => row[`${id}_s`]);
    const expected = seconds.includes(null) ? null : seconds.reduce((a, b) => a + b);
    assertNear(parts[id], expected, slackOf(ranks), id);
  }
  const held = basis(model, selection);
  assertNear(held.thread_s, ranks.run.thread_s, slackOf(ranks), "thread_s");
  assert.equal(held.ranks, ranks.run.ranks);
  // A sample of a state that the ledger gave no time has no cost, and is not counted.
  assertNear(held.samples, ranks.quality.samples, 0.02 * ranks.quality.samples + 2, "samples");
}
