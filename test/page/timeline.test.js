import assert from "node:assert/strict";
import {
  assertShows, browserTest, dragRange, open, openPane, painted, readTable, shownOptions,
} from "./browser.js";
import { phases } from "./recordings.js";

const LABELS = {
  compute: "compute",
  mpi: "MPI",
  openmp: "OpenMP wait",
  kernel: "kernel",
  blocked: "blocked",
  runqueue: "waiting for a CPU",
};

/** Asserts that the table of functions is the JSON view with these options. */
async function assertFunctions(page, options) {
  const { rows, run } = phases().report("--functions", ...options);
  await openPane(page, "Functions");
  const shown = await readTable(page, "Functions");
  const large = rows.filter((row) => row.share > 0.02);
  assert.ok(large.length > 0);
  for (const row of large) {
    const cells = shown.find((other) => other.function === row.function);
    assertShows(cells.share, row.share, 1e-4);
    assertShows(cells.self_s, row.self_s / run.ranks, 1e-4);
    assertShows(cells.total_s, row.total_s / run.ranks, 1e-4);
  }
  return shown;
}

browserTest("a dragged range filters the tables as --time does, until it is cleared", async () => {
  const page = await open(phases().html(), { pane: "timeline" });
  const { wall_s: wall } = phases().report().run;
  const options = await dragRange(page, 0.8, 0.3, page.locator(".lanes .brush"));
  assert.equal(options[0], "--time");
  const [from, to] = options[1].split(":").map(Number);
  assert.ok(Math.abs(from / wall - 0.3) < 0.1 && Math.abs(to / wall - 0.8) < 0.1, options[1]);
  await assertFunctions(page, options);

  await openPane(page, "Overview");
  const { rows, run } = phases().report("--ranks", ...options);
  assertShows(await page.locator(".parts [data-key=mpi] strong").textContent(),
    (rows[0].mpi_s + rows[1].mpi_s) / run.thread_s, 1e-4);
  for (const name of ["Verdict", "Efficiency"]) {
    assert.equal(await page.getByRole("heading", { name }).textContent(), `${name}whole run`);
  }

  await page.getByRole("button", { name: `Clear ${from} to ${to} s` }).click();
  assert.equal(await page.getByText("whole run", { exact: true }).count(), 0);
  await assertFunctions(page, []);
});

browserTest("keys choose a range, which holds the first phase and not the second", async () => {
  const page = await open(phases().html());
  await page.locator(".strip .brush").focus();
  let names = [];
  await openPane(page, "Functions");
  while (!names.includes("assemble [OpenMP region]")) {
    await page.locator(".strip .brush").press("Shift+PageDown");
    names = (await readTable(page, "Functions")).map((row) => row.function);
  }
  assert.ok(!names.includes("apply_boundary"));
  const options = await shownOptions(page);
  assert.match(options.join(" "), /^--time 0:[\d.]+$/);
  await assertFunctions(page, options);
  await page.keyboard.press("Escape");
  assert.equal(await page.locator(".filters .chip").count(), 0);
});

browserTest("a click or Enter on a lane chooses its thread, and the list a rank", async () => {
  const page = await open(phases().html(), { pane: "timeline" });
  const lanes = page.locator(".lanes .brush");
  const { height } = await lanes.boundingBox();
  await lanes.click({ position: { x: 100, y: (2.5 * height) / 4 } });
  assert.deepEqual(await shownOptions(page), ["--rank", "1", "--thread", "0"]);
  for (const key of ["ArrowUp", "ArrowUp", "Shift+Enter"]) await page.keyboard.press(key);
  assert.deepEqual(await shownOptions(page), ["--thread", "0"]);
  // No options say "rank 0, and thread 0 of rank 1".
  for (const key of ["ArrowDown", "Shift+Enter"]) await page.keyboard.press(key);
  assert.deepEqual(await page.locator(".filters :is(code, .chip span)").allTextContents(),
    ["3 threads"]);

  await page.getByRole("combobox", { name: "Place" }).selectOption("rank 1");
  const shown = await assertFunctions(page, ["--rank", "1"]);
  assert.ok(!shown.some((row) => row.function === "apply_boundary"));
});

browserTest("a lane's colours and tooltip are that thread's time", async () => {
  const page = await open(phases().html(), { pane: "timeline" });
  const lanes = page.locator(".lanes .brush");
  const { width, height } = await lanes.boundingBox();
  const pitch = height / 4;
  // The middle of a step, since its edges are rounded to pixels.
  await lanes.hover({ position: { x: 0.7 * width, y: 2.5 * pitch } });
  const x = await page.locator(".lanes .cursor").evaluate((c) => c.offsetLeft + c.offsetWidth / 2);
  const [step, place, ...parts] = await page.locator(".tooltip > *").allTextContents();
  assert.match(place, /^rank 1, thread 0 on /);
  const told = (id) => parts.find((p) => p.endsWith(`% ${LABELS[id]}`))?.split(" ")[0] ?? "0.0%";
  const column = await painted(page, Object.keys(LABELS), Math.floor(x), 2 * pitch, 1, pitch);
  const filled = Object.values(column).reduce((a, b) => a + b);
  for (const id in LABELS) assertShows(told(id), column[id] / filled, 0.03);

  // Only this part needs no sample in the step itself.
  const receiver = (time) =>
    phases().report("--threads", "--rank", 1, "--thread", 0, "--time", time).rows[0];
  const [from, to] = step.match(/[\d.]+/g).map(Number);
  const then = receiver(`${from}:${to}`);
  assertShows(told("runqueue"), then.runqueue_s / then.thread_s, 0.01);

  const { mpi_s: inMpi } = receiver("0:1000");
  const [main, worker] = await Promise.all([2, 3].map((lane) =>
    painted(page, ["mpi"], 0, lane * pitch, width, pitch)));
  assert.ok(main.mpi > (0.5 * inMpi) / phases().report().run.wall_s);
  assert.equal(worker.mpi, 0);
});

browserTest("memory starts low, and peaks as --memory says", async () => {
  const peak = Math.max(...phases().report("--memory").rows.map((row) => row.max_rss_bytes));
  const page = await open(phases().html(), { pane: "timeline" });
  assertShows(await page.locator(".memory .peak").textContent(), peak);
  await page.locator(".memory .brush").press("PageDown");
  const [, most] = /^([\d.]+) MiB (?:most|resident)/.exec(
    await page.locator(".tooltip > :nth-child(2)").textContent());
  assert.ok(most < 64 && peak > 64 * 2 ** 20);
});
