import assert from "node:assert/strict";
import { timeline } from "../../src/page/web/model/index.js";
import {
  assertRow, assertShows, browserTest, dragRange, open, openPane, readTable,
} from "./browser.js";
import { assertNear, loadModel } from "./model-checks.js";
import { MARKUP, files } from "./recordings.js";

browserTest("regions are those of --regions, and their names stay text", async () => {
  const { rows } = files().report("--regions");
  const page = await open(files().html(), { pane: "regions" });
  const shown = await readTable(page, "Named regions");
  assert.deepEqual(shown.map(({ region, inside, calls }) => [region, inside, calls]),
    [["step", "–", "2"], [MARKUP, "step", "6"]]);
  rows.forEach((row, at) => {
    assertRow(shown[at], row, ["share", "min_s", "max_s", "time_per_call_s"]);
    assertShows(shown[at].time_s, row.time_s / 2);
    assertShows(shown[at].self_s, row.self_s / 2);
  });
  assert.equal(await page.locator("img").count(), 0);
});

browserTest("paused time is told, has no colour, and is called so in the timeline", async () => {
  const model = loadModel(files().html());
  const { edges, lanes, run } = model.data;
  assert.ok(run.paused_s > 0.399, "the program sleeps for 0.4 s in its pause");
  assertNear(timeline(model).lanes[0].reduce((a, b) => a + b), lanes[0].thread_s, 1e-3, "colours");

  const page = await open(files().html(), { pane: "timeline" });
  const [, paused] = /^(.*) a rank paused/.exec(await page.locator("header .badge").textContent());
  assertShows(paused, run.paused_s);
  const { left_out: leftOut } = lanes[0].track;
  const bin = leftOut.indexOf(Math.max(...leftOut));
  const brush = page.locator(".lanes .brush");
  const { width } = await brush.boundingBox();
  const x = (width * (edges[bin] + edges[bin + 1])) / 2 / edges.at(-1);
  await brush.hover({ position: { x, y: 5 } });
  assert.match(await page.locator(".tooltip > :last-child").textContent(), /^[\d.]+% paused$/);
});

browserTest("a page of one region says so, and holds what --region selects", async () => {
  const { rows, run } = files().report("--ranks", "--region", MARKUP);
  const page = await open(files().html("--region", MARKUP));
  assert.equal(await page.locator("header .region").textContent(), `only the region “${MARKUP}”`);
  assertShows(await page.locator(".parts [data-key=compute] strong").textContent(),
    (rows[0].compute_s + rows[1].compute_s) / run.thread_s, 1e-5);
  for (const title of ["Timeline", "Regions", "I/O", "Heap"]) {
    assert.doesNotMatch(await (await openPane(page, title)).innerText(),
      /NaN|undefined|null|Infinity/);
  }

  // A shell must take the name back as one word.
  const options = (await dragRange(page, 0.2, 0.6)).join(" ");
  assert.equal(files().run(["sh", "-c", `set -- ${options}; printf %s "$4"`]), MARKUP);
});
