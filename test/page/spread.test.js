import assert from "node:assert/strict";
import { assertShows, browserTest, dragRange, open, openPane, shownOptions } from "./browser.js";
import { counted, phases } from "./recordings.js";

/** The page rounds each value of a lane. */
const SLACK = 1e-4;

function rowIn(page, tree, label) {
  return page.getByRole("tree", { name: tree }).getByRole("treeitem")
    .filter({ has: page.getByText(label, { exact: true }) }).first();
}

const cell = (row, key) => row.locator(`[data-key=${key}]`).textContent();
const choose = (row) => row.locator("[data-key=label]").click();
const named = ({ rows }, name) => rows.find((row) => row.function === name);

async function assertAmount(page, tree, label, value) {
  assertShows(await cell(rowIn(page, tree, label), "amount"), value, SLACK);
}

browserTest("a metric and a place spread over the call paths as in --tree", async () => {
  const page = await open(phases().html(), { pane: "spread" });
  await choose(rowIn(page, "Places", "rank 0"));
  assert.deepEqual(await shownOptions(page), ["--rank", "0"]);
  const row = named(phases().report("--tree", "--rank", 0), "apply_boundary");
  await assertAmount(page, "Call paths", "apply_boundary", row.total_s);
  assertShows(await cell(rowIn(page, "Call paths", "apply_boundary"), "share"), row.share, SLACK);

  await choose(rowIn(page, "Places", "rank 1"));
  await rowIn(page, "Metrics", "MPI").press("Enter");
  const receiving = named(phases().report("--tree", "--rank", 1), "MPI_Recv");
  await assertAmount(page, "Call paths", "MPI_Recv", receiving.total_s);
  assert.equal(await rowIn(page, "Call paths", "apply_boundary").count(), 0);
});

browserTest("a metric and a call path spread over the places, and name the straggler", async () => {
  const page = await open(phases().html(), { pane: "spread" });
  await choose(rowIn(page, "Metrics", "OpenMP wait"));
  const { rows } = phases().report("--threads", "--rank", 0);
  await assertAmount(page, "Places", "thread 1", rows.find((row) => row.thread === 1).openmp_s);

  await choose(rowIn(page, "Metrics", "time"));
  await choose(rowIn(page, "Call paths", "apply_boundary"));
  for (const ranged of [false, true]) {
    const options = ranged ? await dragRange(page, 0.4, 0.9) : [];
    const { total_s } = named(phases().report("--tree", ...options), "apply_boundary");
    await assertAmount(page, "Places", "all ranks", total_s / 2);
    await assertAmount(page, "Places", "rank 0", total_s);
    await assertAmount(page, "Places", "rank 1", 0);
    assert.match(await page.locator(".spread-summary").textContent(),
      /^Min 0 s on rank 1, mean .*, max .* \(2.00 × the mean\) on rank 0$/);
  }
  await page.locator(".spread-summary").getByRole("button", { name: "rank 0" }).press("Enter");
  assert.match((await shownOptions(page)).join(" "), /--rank 0/);
});

browserTest("a call path and a place spread over the metrics, events too", async () => {
  let page = await open(phases().html(), { pane: "spread" });
  await choose(rowIn(page, "Places", "rank 1"));
  const [rank] = phases().report("--ranks", "--rank", 1).rows;
  for (const [label, key] of [["time", "thread_s"], ["compute", "compute_s"], ["MPI", "mpi_s"]]) {
    await assertAmount(page, "Metrics", label, rank[key]);
  }

  page = await open(counted().html(), { pane: "spread" });
  await choose(rowIn(page, "Metrics", "page-faults"));
  await page.getByRole("tab", { name: "Flame graph" }).click();
  await page.locator('.frame[aria-label="touch"]').click();
  await openPane(page, "Spread");
  const touch = named(counted().report("--functions"), "touch");
  assertShows(await cell(rowIn(page, "Metrics", "page-faults"), "amount"),
    touch.events["page-faults"], 1);
  await dragRange(page, 0.2, 0.8);
  await assertAmount(page, "Metrics", "page-faults", null);
  assert.match(await page.getByRole("tabpanel").textContent(), /Events have no timeline/);
});

browserTest("an open path has its self part, and a closed one its total", async () => {
  const report = phases().report("--tree");
  const { self_s, total_s } = named(report, "main");
  const page = await open(phases().html(), { pane: "spread" });
  const main = rowIn(page, "Call paths", "main");
  async function assertMain(scope, value) {
    assert.equal(await cell(main, "scope"), scope);
    assert.equal(await main.getAttribute("aria-expanded"), String(scope === "self"));
    for (const [tree, label] of [["Call paths", "main"], ["Metrics", "time"],
      ["Places", "all ranks"]]) {
      await assertAmount(page, tree, label, value / report.run.ranks);
    }
  }
  await choose(main);
  await assertMain("self", self_s);
  await page.keyboard.press("ArrowLeft");
  await assertMain("total", total_s);
  await main.locator(".twisty").click();
  await assertMain("self", self_s);
  await page.getByRole("button", { name: "Include its callees" }).click();
  await assertMain("total", total_s);

  for (const key of ["ArrowRight", "ArrowRight", "ArrowDown", "Enter"]) {
    await page.keyboard.press(key);
  }
  const at = report.rows.indexOf(named(report, "main"));
  const callee = report.rows[at + 1];
  const focused = page.locator("[role=treeitem]:focus");
  assert.equal(await focused.getAttribute("aria-selected"), "true");
  await page.keyboard.press("ArrowUp");
  assert.equal(await cell(focused, "label"), callee.function);
});
