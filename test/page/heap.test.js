import assert from "node:assert/strict";
import { assertRow, assertShows, browserTest, open, openPane, readTable } from "./browser.js";
import { loadModel } from "./model-checks.js";
import { files, lineOf } from "./recordings.js";

const AMOUNTS = ["peak", "leaked", "allocated"].map((name) => `${name}_bytes`);
const ERRORS = AMOUNTS.map((key) => key.replace("_", "_error_"));
const nameOf = (marker) => `page_files.c:${lineOf("page_files.c", marker)}`;

/** An error of 0 is left blank, and has no column if all are. */
function assertEstimates(cells, row) {
  assertRow(cells, row, [...AMOUNTS, "allocations", ...ERRORS.filter((key) => row[key] > 0)]);
}

browserTest("the heap's lines and ranks are those of --heap and --heap-ranks", async () => {
  const { rows, totals: [all] } = files().report("--heap");
  const page = await open(files().html(), { pane: "heap" });
  const figure = (key) => page.locator(`.figures [data-key=${key}]`);
  for (const key of ["max_peak_bytes", "host_peak_bytes", ...AMOUNTS]) {
    assertShows(await figure(key).locator("strong").textContent(), all[key]);
  }
  assert.match(await figure("max_peak_bytes").textContent(), /rank 1,/);
  assert.ok((await figure("host_peak_bytes").textContent()).includes(all.max_host));

  // The two blocks, and what MPI_Init keeps, which is sampled.
  const shown = await readTable(page, "Heap by line");
  rows.slice(0, 3).forEach((row, at) => assertEstimates(shown[at], row));
  assert.deepEqual(shown.slice(0, 2).map((cells) => [cells.function, cells.peak_bytes]),
    [[`${nameOf("the block")} main`, "96 MiB"], [`${nameOf("never freed")} lose`, "16 MiB"]]);

  const ranks = await readTable(page, "Heap by rank");
  assert.deepEqual(ranks.map((cells) => cells.rank), ["1", "0"]);
  files().report("--heap-ranks").rows.forEach((row, at) => {
    assertEstimates(ranks[at], row);
    assertRow(ranks[at], row, ["host_peak_bytes", "peak_s", "max_rss_bytes"]);
  });

  await page.getByRole("button", { name: nameOf("never freed") }).click();
  assert.match(await page.locator(":focus").textContent(), /malloc\(LOST\).*16 MiB never freed/);

  await openPane(page, "Overview");
  await page.locator(".others").evaluateAll((lists) => lists.forEach((one) => (one.open = true)));
  const finding = page.getByRole("listitem").filter({ hasText: "The heap peaks" });
  await finding.getByRole("button", { name: nameOf("the block") }).click();
  assert.match(await page.locator(":focus").textContent(), /the block/);
});

browserTest("the heap is drawn beside resident memory, and peaks as --memory says", async () => {
  const peak = Math.max(...files().report("--memory").rows.map((row) => row.max_heap_bytes));
  const { edges, memory } = loadModel(files().html()).data;
  const bin = memory.heap.max.indexOf(peak);
  assert.ok(bin >= 0 && peak > 72 * 2 ** 20);
  const page = await open(files().html(), { pane: "timeline" });
  const brush = page.locator(".memory .brush");
  const { width } = await brush.boundingBox();
  const x = (width * (edges[bin] + edges[bin + 1])) / 2 / edges.at(-1);
  await brush.hover({ position: { x, y: 20 } });
  const lines = await page.locator(".tooltip > *").allTextContents();
  assert.ok(lines.some((line) => line.includes("resident")));
  assertShows(lines.find((line) => line.includes("heap")).split(/ most| heap/)[0], peak);
});
