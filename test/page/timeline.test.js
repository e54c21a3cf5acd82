import assert from "node:assert/strict";
import {
  assertShows, browserTest, dragRange, open, openPane, readTable, shownOptions,
} from "./browser.js";
import { phases } from "./recordings.js";

const LABELS = { compute: "compute", mpi: "MPI", kernel: "kernel", blocked: "blocked" };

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

browserTest("a lane's colours and tooltip are that thread's time in that step", async () => {
  const page = await open(phases().html(), { pane: "timeline" });
  const lanes = page.locator(".lanes .brush");
  const { width, height } = await lanes.boundingBox();
  const [x, lane] = [Math.round(0.8 * width), 2];
  await lanes.hover({ position: { x, y: ((lane + 0.5) * height) / 4 } });
  const [step, place, ...parts] = await page.locator(".tooltip > *").allTextContents();
  assert.match(place, /^rank 1, thread 0 on /);
  const [from, to] = step.match(/[\d.]+/g).map(Number);
  const [row] = phases().report("--threads", "--rank", 1, "--thread", 0, "--time", `${from}:${to}`)
    .rows;

  const painted = await page.locator(".lanes canvas").evaluate((canvas, [left, top, ids]) => {
    const { data } = canvas.getContext("2d").getImageData(left, top, 1, canvas.height / 4);
    const pixels = Array.from({ length: data.length / 4 }, (_, at) => "#" + [0, 1, 2]
      .map((channel) => data[4 * at + channel].toString(16).padStart(2, "0")).join(""));
    const style = getComputedStyle(canvas);
    return ids.map((id) =>
      pixels.filter((pixel) => pixel === style.getPropertyValue(`--${id}`)).length / pixels.length);
  }, [x, (lane * height) / 4, Object.keys(LABELS)]);
  Object.entries(LABELS).forEach(([id, label], index) => {
    const share = row[`${id}_s`] / Math.max(to - from, row.thread_s);
    const text = parts.find((part) => part.endsWith(`% ${label}`))?.split(" ")[0] ?? "0.0%";
    assertShows(text, share, 0.005);
    assert.ok(Math.abs(painted[index] - share) < 0.05, `${id}: ${painted[index]} for ${share}`);
  });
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
