import assert from "node:assert/strict";
import { test } from "node:test";
import { findMatches, layOut } from "../../src/page/web/panes/flame-layout.js";
import { assertShows, browserTest, dragRange, open } from "./browser.js";
import { lineOf, phases } from "./recordings.js";

/** A tree in which node N has these parent, function and total. */
function madeUp(...nodes) {
  const parent = [-1, ...nodes.map((node) => node[0])];
  const func = [-1, ...nodes.map((node) => node[1])];
  const children = parent.map(() => []);
  parent.forEach((up, node) => children[up]?.push(node));
  return [{ parent, func, children }, Float64Array.of(100, ...nodes.map((node) => node[2]))];
}

test("a search counts a recursive function once", () => {
  // 0 calls itself through 1, and 2 calls it too.
  const [tree, total] = madeUp([0, 0, 60], [1, 1, 50], [2, 0, 40], [0, 2, 40], [4, 0, 5]);
  const { within, outermost } = findMatches(tree, total, [true, false, false]);
  assert.deepEqual([...within], [65, 60, 40, 40, 5, 5]);
  assert.deepEqual(outermost, [1, 5]);
});

test("narrow frames share a box, so that they do not look like their caller's own time", () => {
  const [tree, total] = madeUp([0, 0, 4], [0, 1, 50], [0, 2, 6], [1, 3, 4]);
  assert.deepEqual(layOut(tree, total, 0, 0.1).slice(1), [
    { nodes: [2], merged: false, row: 1, left: 0, width: 0.5 },
    { nodes: [3, 1], merged: true, row: 1, left: 0.5, width: 0.1 },
  ]);
});

test("a stack of any depth gives a bounded graph", () => {
  const [tree, total] = madeUp(...Array.from({ length: 20_000 }, (_, node) => [node, 0, 100]));
  const boxes = layOut(tree, total, 0, 0.002);
  assert.ok(boxes.length > 100 && boxes.length < 5000);
  assert.ok(boxes.at(-1).merged);
});

const REGION = "assemble [OpenMP region]";
const frame = (page, name) => page.locator(`.frame[aria-label="${name}"]`).first();
const named = (report, name) => report.rows.find((row) => row.function === name);
// `_start` gets its module as a tag if the loader's namesake was sampled too.
const untagged = (label) => label.replace(/^_start .*/, "_start");
const cursorOf = async (page) => untagged(await page.locator(".flame-readout b").textContent());
const crumbsOf = async (page) =>
  (await page.locator(".flame-crumbs li").allTextContents()).map(untagged);

async function assertAmount(locator, key, seconds, { run }) {
  const text = await locator.locator(`[data-key=${key}]`).textContent();
  const [, share, perRank] = /^\w+ (.*), (.*) per rank$/.exec(text);
  assertShows(share, seconds / run.thread_s, 1e-4);
  assertShows(perRank, seconds / run.ranks, 1e-4);
}

browserTest("frames have the widths and figures of --tree, also in a range", async () => {
  const page = await open(phases().html(), { pane: "flame" });
  for (const ranged of [false, true]) {
    const options = ranged ? await dragRange(page, 0.4, 0.9) : [];
    const report = phases().report("--tree", ...options);
    const row = named(report, "apply_boundary");
    const whole = await page.locator(".flame").boundingBox();
    const box = await frame(page, "apply_boundary").boundingBox();
    assert.ok(Math.abs(box.width - row.share * whole.width) < 1);
    assert.equal(Math.round((box.y - whole.y) / 20), row.depth + 1);
    await frame(page, "apply_boundary").hover();
    await assertAmount(page.locator(".tooltip"), "total", row.total_s, report);
    await assertAmount(page.locator(".tooltip"), "self", row.self_s, report);
  }
});

browserTest("a click zooms, a crumb goes back, and a link opens the source", async () => {
  const page = await open(phases().html(), { pane: "flame" });
  await frame(page, "apply_boundary").click();
  assert.deepEqual((await crumbsOf(page)).slice(-2), ["main", "apply_boundary"]);
  const { width } = await page.locator(".flame").boundingBox();
  assert.equal((await frame(page, "apply_boundary").boundingBox()).width, width);
  assert.equal(await frame(page, REGION).count(), 0);

  await page.locator(".flame-crumbs").getByRole("button", { name: "main", exact: true }).click();
  assert.equal((await crumbsOf(page)).at(-1), "main");
  assert.equal(await frame(page, REGION).count(), 1);

  const line = lineOf("page_phases.c", "the cause");
  await page.getByRole("button", { name: `page_phases.c:${line}` }).click();
  assert.match(await page.locator(":focus").textContent(), /the cause/);
});

browserTest("the keys walk and zoom the flame graph", async () => {
  const { rows } = phases().report("--tree");
  const page = await open(phases().html(), { pane: "flame" });
  const press = async (...keys) => {
    for (const key of keys) await page.keyboard.press(key);
    return cursorOf(page);
  };
  const [first, second] = rows.filter((row) => row.depth === 0).map((row) => row.function);
  await page.locator(".flame").focus();
  assert.equal(await press("ArrowDown"), first);
  assert.equal(await press("ArrowRight"), second);
  assert.equal(await press("ArrowLeft", "ArrowUp"), "All call paths");
  await press("ArrowDown", "Enter");
  assert.deepEqual(await crumbsOf(page), ["All call paths", first]);
  await press("Backspace");
  assert.deepEqual(await crumbsOf(page), ["All call paths"]);

  await press("/");
  await page.keyboard.type("apply_b");
  assert.equal(await press("Enter"), "apply_boundary");
  await page.locator(".flame").press("Home");
  assert.deepEqual(await crumbsOf(page), ["All call paths"]);
  await press("s");
  assert.match(await page.locator(":focus").textContent(), /the cause/);
});

browserTest("a search is plain text, and its share is that of --functions", async () => {
  const page = await open(phases().html(), { pane: "flame" });
  const search = page.getByRole("searchbox", { name: "Search functions" });
  const share = () => page.locator(".flame-result b").textContent();

  await search.fill("[OpenMP r");
  assert.equal(await frame(page, "main").getAttribute("class"), "frame faded");
  assert.equal(await frame(page, REGION).getAttribute("class"), "frame found");
  await search.fill("EXCHANGE");
  for (const ranged of [false, true]) {
    const report = phases().report("--functions", ...ranged ? await dragRange(page, 0.4, 0.9) : []);
    assertShows(await share(), named(report, "exchange").total_s / report.run.thread_s, 1e-4);
  }
  await search.fill(".*");
  assert.equal(await page.locator(".flame-result").textContent(), "No function matches.");
  await search.press("Escape");
  assert.equal(await page.locator(".frame.faded").count(), 0);
});

browserTest("a frame has the colour that the legend gives its kind or its module", async () => {
  const page = await open(phases().html(), { pane: "flame", colorScheme: "dark" });
  const colour = (locator) => locator.evaluate((it) => getComputedStyle(it).backgroundColor);
  const key = (name) => page.locator(".flame-legend > span", { hasText: name }).locator(".swatch");
  assert.equal(await colour(frame(page, "apply_boundary")), await colour(key("compute")));
  assert.equal(await colour(frame(page, "MPI_Recv")), await colour(key(/^MPI$/)));
  await page.getByLabel("Colour by").selectOption("module");
  assert.equal(await colour(frame(page, "main")), await colour(key("page_phases")));
  assert.notEqual(await colour(frame(page, "MPI_Recv")), await colour(key("page_phases")));
});
