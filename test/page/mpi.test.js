import assert from "node:assert/strict";
import { test } from "node:test";
import { heatScale } from "../../src/page/web/panes/matrix-scale.js";
import { assertShows, browserTest, dragRange, open, readTable, shownOptions } from "./browser.js";
import { counted, lineOf, phases } from "./recordings.js";

test("nearly equal traffic has one colour, and widely spread traffic all of them", () => {
  const even = [980, 1000];
  assert.deepEqual(even.map(heatScale(even).stepOf), [7, 7]);
  const wide = [1, 20, 200, 2e3, 2e4, 2e5, 2e6, 1e8];
  assert.deepEqual(wide.map(heatScale(wide).stepOf), [0, 1, 2, 3, 4, 5, 6, 7]);
});

async function pointAt(page, from, to, size) {
  await page.locator(".matrix").scrollIntoViewIfNeeded();
  const { x, y, width } = await page.locator(".matrix .ground").boundingBox();
  await page.mouse.move(x + (to + 0.5) * width / size, y + (from + 0.5) * width / size);
}

async function assertReadout(page, { from, to, bytes, messages }) {
  const [ends, traffic] = await page.locator(".matrix-readout > *").allTextContents();
  assert.match(ends, new RegExp(`^From rank ${from} to rank ${to}$`));
  const found = /^(.*) in (.*) messages/.exec(traffic);
  assertShows(found[1], bytes);
  assertShows(found[2], messages);
}

browserTest("the matrix reads out the cells of --mpi-matrix, by mouse and by keys", async () => {
  const { rows, totals } = phases().report("--mpi-matrix");
  const [halo, reply] = rows;
  const page = await open(phases().html(), { pane: "mpi" });
  for (const row of [reply, halo]) {
    await pointAt(page, row.from, row.to, 2);
    await assertReadout(page, row);
  }
  await page.locator(".matrix").press("ArrowDown");
  assert.equal(await page.locator(".matrix-readout div").textContent(), "nothing");
  await page.keyboard.press("ArrowLeft");
  await assertReadout(page, reply);

  const cellsOf = (step) => page.locator(`.matrix .heat-${step}`).getAttribute("d")
    .then((path) => path.split("M").length - 1);
  const within = async () => /Within a node: (.*?) \(/.exec(
    await page.locator(".matrix-sums").textContent())[1];
  assert.deepEqual([await cellsOf(0), await cellsOf(7)], [1, 1]);
  assertShows(await within(), totals[0].bytes);
  await page.locator(".toolbar").getByRole("button", { name: "Messages" }).click();
  assert.deepEqual([await cellsOf(0), await cellsOf(7)], [0, 2]);
  assertShows(await within(), totals[0].messages);

  await page.locator(".matrix").press("Enter");
  assert.deepEqual(await shownOptions(page), ["--rank", "1"]);
  await pointAt(page, 0, 1, 2);
  await page.mouse.down();
  await page.mouse.up();
  assert.deepEqual(await shownOptions(page), ["--rank", "0"]);
});

browserTest("sizes, calls and sites are their views', and say what they ignore", async () => {
  const page = await open(phases().html(), { pane: "mpi" });
  const sizes = phases().report("--mpi-sizes").rows;
  for (const [kind, calls, bytes] of [["Point-to-point", "messages", "bytes"],
    ["Collective", "collective_calls", "collective_bytes"]]) {
    await page.getByRole("button", { name: kind }).click();
    const expected = sizes.filter((row) => row[calls]);
    const shown = await readTable(page, `${kind} sizes`);
    assert.equal(shown.length, expected.length);
    expected.forEach((row, at) => {
      assertShows(shown[at].calls, row[calls]);
      assertShows(shown[at].bytes, row[bytes]);
    });
  }

  for (const [label, view] of [["MPI calls", "--mpi"], ["Call sites", "--mpi-sites"]]) {
    const { rows } = phases().report(view);
    const shown = await readTable(page, label);
    assert.deepEqual(shown.map((row) => row.function), rows.map((row) => row.function));
    for (const key of ["share", "mean_s", "min_s", "max_s", "max_rank", "calls", "bytes_sent"]) {
      rows.forEach((row, at) => assertShows(shown[at][key], row[key]));
    }
  }

  const badges = page.getByRole("tabpanel").locator(".badge");
  assert.equal(await badges.count(), 0);
  await dragRange(page, 0.2, 0.6);
  assert.deepEqual(await badges.allTextContents(), Array(4).fill("whole run"));

  const line = lineOf("page_phases.c", "the wait");
  await page.getByRole("button", { name: `page_phases.c:${line}` }).click();
  assert.match(await page.locator(":focus").textContent(), /the wait/);
});

browserTest("a program without MPI has no tab for it", async () => {
  const page = await open(counted().html());
  const tabs = await page.getByRole("tab").allTextContents();
  assert.ok(tabs.includes("Spread") && !tabs.includes("MPI"), String(tabs));
});
