import assert from "node:assert/strict";
import { assertShows, browserTest, open, readTable } from "./browser.js";
import { Bench, counted, phases } from "./recordings.js";

browserTest("the first screen has the summary's verdict, in order", async () => {
  const { rows, run, quality } = phases().report();
  const page = await open(phases().html());
  const shown = () => page.locator(".findings h3:visible").allTextContents();
  assert.deepEqual(await shown(), rows.filter((row) => row.in_verdict).map((row) => row.finding));
  await page.locator(".others summary").click();
  assert.deepEqual(await shown(), rows.map((row) => row.finding));
  assert.equal(await page.getByRole("heading", { level: 1 }).textContent(), run.command);
  assert.match(await page.locator("header p").textContent(), /2 ranks × 2 threads/);
  const warnings = await page.locator(".warning").allTextContents();
  for (const warning of quality.warnings) assert.ok(warnings.includes(`Warning: ${warning}`));
});

browserTest("the time split is that of --ranks", async () => {
  const { rows, run } = phases().report("--ranks");
  const page = await open(phases().html());
  for (const part of ["compute", "mpi", "openmp", "kernel", "blocked", "runqueue"]) {
    const [, share, time] = await page.locator(`.parts [data-key=${part}] > *`).allTextContents();
    const seconds = rows[0][`${part}_s`] + rows[1][`${part}_s`];
    assertShows(share, seconds / run.thread_s, 1e-5);
    assertShows(time, seconds / 2, 1e-5);
  }
});

browserTest("the efficiencies are those of --efficiency", async () => {
  const { rows } = phases().report("--efficiency");
  const page = await open(phases().html());
  const shown = await page.locator(".efficiencies li").evaluateAll((items) =>
    items.map((item) => [item.dataset.key, item.lastChild.textContent]));
  assert.deepEqual(shown.map(([metric]) => metric), rows.map((row) => row.metric));
  rows.forEach((row, index) => assertShows(shown[index][1], row.value));
});

browserTest("the hottest line leads to its source, and Back returns", async () => {
  const hottest = phases().report("--lines").rows.find((row) => row.file);
  const page = await open(phases().html());
  assertShows((await readTable(page, "Hot lines"))[0].share, hottest.share);
  await page.getByRole("table", { name: "Hot lines" }).locator("tbody tr").first().click();
  assert.equal(await page.locator(".listing [aria-current=true] [data-key=line]").textContent(),
    String(hottest.line));
  await page.goBack();
  await page.getByRole("heading", { name: "Verdict" }).waitFor();
});

browserTest("a finding leads to its line, and its advice to a pane", async () => {
  const { finding, line, in_verdict: unfolded } =
    counted().report().rows.find((row) => row.kind === "function");
  const page = await open(counted().html());
  const item = page.getByRole("listitem").filter({ hasText: finding });
  // On a busy machine, the verdict is about that.
  const unfold = () => unfolded || page.locator(".others summary").click();
  await unfold();
  await item.getByRole("button", { name: `faults.c:${line}` }).press("Enter");
  assert.equal(await page.locator(":focus [data-key=line]").textContent(), String(line));
  await page.keyboard.press("1");
  await unfold();
  await item.getByRole("button", { name: "--lines" }).click();
  assert.equal(await page.getByRole("tab", { selected: true }).textContent(), "Lines");
});

browserTest("every pane opens for a run that is too short for a sample", async () => {
  const bench = new Bench();
  bench.run(["prof-run", "-F", 1, "true"]);
  const page = await open(bench.html());
  for (const tab of await page.getByRole("tab").all()) {
    await tab.click();
    const text = await page.locator("body").innerText();
    assert.doesNotMatch(text, /NaN|undefined|null|Infinity/);
    assert.notEqual((await page.getByRole("tabpanel").innerText()).trim(), "");
  }
  await page.getByRole("tab", { name: "Lines" }).click();
  assert.match(await page.getByRole("tabpanel").innerText(), /compile with -g/);
});
