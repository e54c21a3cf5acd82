import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { assertShows, browserTest, dragRange, open, openPane, readTable } from "./browser.js";
import { PROGRAMS, counted, lineOf, phases } from "./recordings.js";

const SOURCE = "page_phases.c";
const markedLine = async (page) =>
  Number(await page.locator(".listing [aria-current=true] [data-key=line]").textContent());

browserTest("functions have the figures of --functions, and sort by any of them", async () => {
  const { rows } = phases().report("--functions");
  const page = await open(phases().html(), { pane: "functions" });
  const shown = await readTable(page, "Functions");
  rows.slice(0, 8).forEach((row, index) => {
    assertShows(shown[index].share, row.share);
    const cells = shown.find((other) => other.function === row.function);
    assertShows(cells.self_s, row.mean_s);
    assertShows(cells.total_s, row.total_s / 2);
    for (const key of ["min_s", "max_s", "max_rank"]) assertShows(cells[key], row[key]);
  });

  const total = page.getByRole("columnheader", { name: "Total" });
  await total.getByRole("button").click();
  assert.equal(await total.getAttribute("aria-sort"), "descending");
  const totals = rows.map((row) => row.total_s / 2).sort((a, b) => b - a);
  (await readTable(page, "Functions")).slice(0, 8)
    .forEach((cells, index) => assertShows(cells.total_s, totals[index]));
  await page.keyboard.press("Enter");
  assertShows((await readTable(page, "Functions"))[0].total_s, totals.at(-1));
});

browserTest("a search finds a function, and Enter opens its source and callers", async () => {
  const page = await open(phases().html(), { pane: "functions" });
  await page.keyboard.type("/APPLY_b");
  assert.deepEqual((await readTable(page, "Functions")).map((row) => row.function),
    ["apply_boundary"]);
  await page.getByRole("searchbox").fill("MPI_Recv");
  await page.locator("tbody tr").first().press("Enter");
  assert.equal(await markedLine(page), lineOf(SOURCE, "the wait"));

  const [, caller] = phases().report("--callers", "MPI_Recv").rows;
  const [shown] = await readTable(page, "Called from");
  assert.equal(shown.function, "exchange");
  assertShows(shown.share, caller.share, 1e-5);
  await page.getByRole("table", { name: "Called from" }).getByText("exchange").click();
  assert.equal((await readTable(page, "Calls"))[0].function, "MPI_Recv");
});

browserTest("lines have the figures of --lines, and the arrows reach each", async () => {
  const rows = phases().report("--lines").rows.slice(0, 8);
  const page = await open(phases().html(), { pane: "lines" });
  const shown = await readTable(page, "Lines");
  const index = rows.findIndex((row, at) => at > 0 && row.file);
  for (const row of rows.filter(({ file }) => file)) {
    const cells = shown.find((other) => other.line === `${basename(row.file)}:${row.line ?? "?"}`);
    assertShows(cells.share, row.share);
    assertShows(cells.time_s, row.time_s / 2);
    assertShows(cells.library_s, row.library_s / 2);
    assert.equal(cells.source, row.source ?? "");
  }
  await page.locator("tbody tr").first().focus();
  for (let n = 0; n < index; n++) await page.keyboard.press("ArrowDown");
  await page.keyboard.press("Enter");
  assert.equal(await markedLine(page), rows[index].line);
  await page.keyboard.press("ArrowDown");
  assert.equal(await page.locator(":focus [data-key=line]").textContent(),
    String(rows[index].line + 1));
});

browserTest("source is the file's text, with the cost of the range in the margin", async () => {
  const page = await open(phases().html(), { pane: "source" });
  await page.getByRole("combobox", { name: "File" }).selectOption(join(PROGRAMS, SOURCE));
  const text = readFileSync(join(PROGRAMS, SOURCE), "utf8").trimEnd().split("\n");
  const shown = await readTable(page, "Source");
  assert.deepEqual(shown.map((row) => row.text), shown.map((row) => text[row.line - 1]));
  assert.equal(shown.at(-1).line, String(text.length));

  const { rows } = phases().report("--lines", ...(await dragRange(page, 0.4, 0.9)));
  const costs = rows.filter((row) => row.file?.endsWith(SOURCE) && row.time_s > 0);
  assert.ok(costs.length > 0);
  for (const cells of await readTable(page, "Source")) {
    const row = costs.find(({ line }) => line === Number(cells.line));
    assertShows(cells.share || "0.0%", row?.share ?? 0, 1e-4);
    assertShows(cells.time_s || "0 s", (row?.time_s ?? 0) / 2, 1e-4);
  }
});

browserTest("regions and loops are those of --openmp and --loops, and lead to source", async () => {
  const [region] = phases().report("--openmp").rows;
  const page = await open(phases().html(), { pane: "openmp" });
  const [shown] = await readTable(page, "OpenMP regions");
  assertShows(shown.wait_s, region.wait_s / 2);
  assertShows(shown.imbalance, region.imbalance);
  assert.equal(shown.calls, "20");
  await page.getByRole("cell", { name: "assemble" }).click();
  assert.equal(await markedLine(page), lineOf(SOURCE, "the region"));

  const [loop] = phases().report("--loops").rows;
  const pane = await openPane(page, "Loops");
  const [first] = await readTable(page, "Loops");
  assertShows(first.time_s, loop.time_s / 2);
  assert.equal(first.vector_bits, loop.vector_bits ? `${loop.vector_bits}-bit` : "scalar");
  await pane.getByRole("row").filter({ hasText: "apply_boundary" }).first().click();
  assert.equal(await markedLine(page), lineOf(SOURCE, "the cause"));
});

browserTest("counters have their totals and columns, and can be the metric", async () => {
  const totals = counted().report("--counters").rows;
  const page = await open(counted().html(), { pane: "counters" });
  const shown = await readTable(page, "Counters");
  assert.deepEqual(shown.map((row) => row.event), totals.map((row) => row.event));
  totals.forEach((row, index) => assertShows(shown[index].total, row.total));

  const touch = counted().report("--functions").rows.find((row) => row.function === "touch");
  await openPane(page, "Functions");
  await page.getByRole("combobox", { name: "Metric" }).selectOption("page-faults");
  const [first] = await readTable(page, "Functions");
  const faults = touch.events["page-faults"];
  assert.equal(first.function, "touch");
  assertShows(first["events.page-faults"], faults);
  assertShows(first["derived.ipc"], touch.derived.ipc);
  assertShows(first.share, faults / totals.find((row) => row.event === "page-faults").total, 1e-3);

  await dragRange(page, 0.2, 0.8);
  assert.deepEqual(await readTable(page, "Functions"), []);
  assert.match(await page.locator(".warning").textContent(), /Events have no timeline/);
});
