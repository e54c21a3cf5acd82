import assert from "node:assert/strict";
import {
  assertRow, assertShows, browserTest, dragRange, open, openPane, painted, readTable,
} from "./browser.js";
import { loadModel } from "./model-checks.js";
import { MARKUP, files, lineOf, phases } from "./recordings.js";

const SIZES = ["min_bytes", "mean_bytes", "max_bytes", "stddev_bytes"];
const AMOUNTS = ["share", "mean_s", "max_s", "ranks", "bytes_read", "bytes_written", "calls"];

browserTest("files are those of --io, by pattern or one by one, and paths stay text", async () => {
  const { rows, totals } = files().report("--io");
  const page = await open(files().html(), { pane: "io" });
  const all = await readTable(page, "I/O in all");
  assert.deepEqual(all.map((row) => row.owner), ["The program", "The MPI library's own"]);
  all.forEach((cells, at) => assertRow(cells, totals[at], [...AMOUNTS, "opens", "stats"]));

  // Each of two ranks writes 1,200 pieces to one file, and 2 to each of six others.
  const family = (await readTable(page, "Files")).find((row) => row.path === `${MARKUP}-*-*`);
  assert.deepEqual(["files", "calls", ...SIZES].map((key) => family[key]),
    ["14", "2,424", "100 B", "200 B", "300 B", "100 B"]);

  await page.getByRole("button", { name: "One by one" }).click();
  await page.getByRole("button", { name: "Show more" }).click();
  const shown = await readTable(page, "Files");
  assert.equal(shown.length, rows.length);
  for (const row of rows) {
    const cells = shown.find(({ path }) => row.path.endsWith(`/${path}`) || row.path === path);
    assertRow(cells, row, [...AMOUNTS, ...SIZES, "opens"]);
  }
  await page.getByRole("searchbox", { name: "Search Files" }).fill(`${MARKUP}-1-`);
  assert.equal((await readTable(page, "Files")).length, 7);
  assert.equal(await page.locator("img").count(), 0);
});

browserTest("lines are those of --io-sites, and lead to their source", async () => {
  const { rows } = files().report("--io-sites");
  const page = await open(files().html(), { pane: "io" });
  const shown = await readTable(page, "I/O by line");
  assert.equal(shown.length, rows.length);
  for (const row of rows) {
    const cells = shown.find((other) =>
      other.operation === row.operation && other.function.includes(`.c:${row.line} `));
    assertRow(cells, row, ["share", "mean_s", "calls", "bytes", ...SIZES]);
  }
  const name = `page_files.c:${lineOf("page_files.c", "the writes")}`;
  await page.getByRole("button", { name }).click();
  assert.match(await page.locator(":focus").textContent(), /the writes.*writes 473 KiB/);

  const pane = await openPane(page, "I/O");
  await dragRange(page, 0.2, 0.6);
  assert.deepEqual(await pane.locator("h2 .badge").allTextContents(), Array(3).fill("whole run"));

  await page.keyboard.press("Escape");
  await openPane(page, "Overview");
  await page.locator(".others").evaluateAll((all) => all.forEach((one) => (one.open = true)));
  const finding = page.getByRole("listitem").filter({ hasText: "tiny writes" });
  assert.equal(await finding.getByRole("button", { name }).count(), 1);
  await finding.getByRole("button", { name: "I/O", exact: true }).click();
  assert.equal(await page.getByRole("tab", { selected: true }).textContent(), "I/O");
});

browserTest("I/O is a kind of time in the split, the metrics and the timeline", async (test) => {
  const { rows, run } = files().report("--ranks");
  const page = await open(files().html());
  for (const part of ["io", "kernel", "blocked"]) {
    assertShows(await page.locator(`.parts [data-key=${part}] strong`).textContent(),
      (rows[0][`${part}_s`] + rows[1][`${part}_s`]) / run.thread_s, 1e-5);
  }
  await page.getByRole("combobox", { name: "Metric" }).selectOption("I/O");
  await openPane(page, "Spread");
  const has = page.getByText("rank 0", { exact: true });
  const rank = page.getByRole("treeitem").filter({ has });
  assertShows(await rank.locator("[data-key=amount]").textContent(), rows[0].io_s, 1e-5);

  const pane = await openPane(page, "Timeline");
  if (loadModel(files().html()).ioGap) {
    assert.match(await pane.textContent(), /Most I\/O has no samples/);
    return test.diagnostic("the kernel cannot be sampled here, so I/O has no colour");
  }
  const { width, height } = await page.locator(".lanes .brush").boundingBox();
  assert.ok((await painted(page, ["io"], 0, 0, width, height / 2)).io > 0);
  await openPane(page, "Lines");
  assert.ok((await readTable(page, "Lines")).some(({ source }) => source.includes("the reads")));
});

browserTest("without --io and --heap there are no such tabs, and I/O is never 0", async () => {
  const page = await open(phases().html());
  const tabs = await page.getByRole("tab").allTextContents();
  assert.deepEqual(tabs.filter((tab) => ["I/O", "Heap", "Regions"].includes(tab)), []);
  assert.deepEqual(await page.locator(".parts [data-key=io] > *").allTextContents(),
    ["I/O", "–", "–"]);
  assert.doesNotMatch(await page.locator(".filters, .legend").allTextContents().then(String),
    /I\/O|paused/);
  for (const title of ["Overview", "Timeline", "Spread"]) {
    assert.match(await (await openPane(page, title)).textContent(),
      /I\/O was not measured, and lies in kernel and blocked/);
  }
});
