import assert from "node:assert/strict";
import { assertShows, browserTest, dragRange, open, openPane, readTable } from "./browser.js";
import { Bench, counted } from "./recordings.js";

/** Where a value belongs, by the axis's own first two labels and grid lines. */
async function expectedPixel(page, axis, value) {
  const [labels, key] = axis === "x" ? [".across", "x1"] : [".up", "y1"];
  const [[a, atA], [b, atB]] = await page.locator(`.roofline ${labels}`).evaluateAll(
    (texts, name) => texts.map((text) =>
      [Number(text.textContent), Number(text.previousSibling.getAttribute(name))]), key);
  return atA + (atB - atA) * Math.log(value / a) / Math.log(b / a);
}

async function assertAt(page, locator, name, value) {
  const pixel = await expectedPixel(page, name.includes("x") ? "x" : "y", value);
  assert.ok(Math.abs(await locator.getAttribute(name) - pixel) < 0.5, `${name} of ${value}`);
}

browserTest("the roofline has the points of --functions, and only typed roofs", async () => {
  const bench = new Bench();
  const pmu = bench.build("roofline_pmu.c", ["-shared", "-fPIC", "-ldl"]);
  bench.run(["prof-run", "-F", 1000, "-e", "flops,memory", bench.build("roofline_kernels.c")],
    { LD_PRELOAD: pmu });
  const rows = bench.report("--functions").rows
    .filter(({ derived }) => derived.gflops && derived.arithmetic_intensity);
  assert.deepEqual(rows.map((row) => row.function).sort(), ["multiply", "stream"]);

  const page = await open(bench.html(), { pane: "roofline" });
  const circles = page.locator(".roofline circle");
  const roofs = page.locator(".roofline .roof");
  assert.equal(await circles.count(), 2);
  assert.equal(await roofs.count(), 0);
  for (const [at, cells] of (await readTable(page, "Roofline points")).entries()) {
    const { gflops, arithmetic_intensity, memory_gb_per_s } = rows[at].derived;
    await assertAt(page, circles.nth(at), "cx", arithmetic_intensity);
    await assertAt(page, circles.nth(at), "cy", gflops);
    assertShows(cells.gflops, gflops);
    assertShows(cells.intensity, arithmetic_intensity);
    assertShows(cells.bandwidth, memory_gb_per_s);
    assertShows(cells.of_roof, null);
  }
  const ratio = await circles.last().getAttribute("r") / await circles.first().getAttribute("r");
  assert.ok(Math.abs(ratio ** 2 - rows[1].self_s / rows[0].self_s) < 0.01);

  // Roofs that meet between the two points.
  const [low, high] = rows.map((row) => row.derived.arithmetic_intensity).sort((a, b) => a - b);
  const ridge = Math.sqrt(low * high);
  await page.getByLabel("Peak GFLOP/s").pressSequentially("50");
  await page.getByLabel("Peak GB/s").fill(String(50 / ridge));
  await assertAt(page, roofs.first(), "y1", 50);
  await assertAt(page, roofs.first(), "x1", ridge);
  await assertAt(page, roofs.last(), "x2", ridge);
  for (const [at, cells] of (await readTable(page, "Roofline points")).entries()) {
    const { gflops, arithmetic_intensity } = rows[at].derived;
    assertShows(cells.of_roof, gflops / Math.min(50, 50 / ridge * arithmetic_intensity));
    assert.equal(cells.limit, cells.function === "stream" ? "memory" : "compute");
  }
  await page.getByLabel("Peak GFLOP/s").fill("0.01");
  assert.match(await page.locator(".roofline-hint").textContent(), /above the roof/);
  await page.getByLabel("Peak GFLOP/s").fill("-3");
  assert.equal(await roofs.count(), 1);

  const cursor = () => page.locator(".roofline-readout b").textContent();
  await circles.last().hover();
  assert.equal(await cursor(), rows[1].function);
  await page.locator(".roofline").press("ArrowLeft");
  assert.equal(await cursor(), rows[0].function);
  await page.keyboard.press("Enter");
  assert.match(await page.locator(":focus").textContent(), new RegExp(`${rows[0].function}ing`));
  const pane = await openPane(page, "Roofline");
  await dragRange(page, 0.1, 0.3);
  assert.equal(await pane.locator(".badge").textContent(), "whole run");
  await circles.last().click();
  assert.match(await page.locator(":focus").textContent(), new RegExp(`${rows[1].function}ing`));
});

browserTest("without its counters, the roofline says how to record them", async () => {
  const page = await open(counted().html(), { pane: "roofline" });
  assert.match(await page.getByRole("tabpanel").textContent(), /prof-run -e flops,memory/);
});
