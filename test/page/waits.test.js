import assert from "node:assert/strict";
import { assertShows, browserTest, dragRange, open, openPane, readTable } from "./browser.js";
import { lineOf, phases } from "./recordings.js";

browserTest("waits are those of --waits, and lead to both of their lines", async () => {
  const { rows, run } = phases().report("--waits");
  const page = await open(phases().html(), { pane: "waits" });
  const shown = await readTable(page, "Waits");
  assert.equal(shown.length, Math.min(rows.length, 25));
  shown.forEach((cells, at) => {
    assertShows(cells.share, rows[at].share);
    assertShows(cells.wait_s, rows[at].wait_s / run.ranks);
  });

  const [wait, cause] = ["the wait", "the cause"]
    .map((marker) => `page_phases.c:${lineOf("page_phases.c", marker)}`);
  const planted = page.getByRole("row").filter({ hasText: "For a sender in MPI_Recv" })
    .filter({ hasText: wait }).filter({ hasText: cause });
  assert.match(await planted.textContent(), /Longer in apply_boundary/);
  assert.match(await planted.locator("[data-key=call]").textContent(), /in exchangerank 1$/);
  assert.match(await planted.locator("[data-key=cause_function]").textContent(), /rank 0/);

  const marked = () => page.locator(":focus").textContent();
  await planted.getByRole("button", { name: wait }).click();
  assert.match(await marked(), /the wait/);
  await openPane(page, "Waits");
  await planted.getByRole("button", { name: cause }).click();
  assert.match(await marked(), /the cause/);
  await openPane(page, "Waits");
  await planted.getByRole("button", { name: wait }).press("Enter");
  assert.match(await marked(), /the wait/);
  await openPane(page, "Waits");
  await planted.press("Enter");
  assert.match(await marked(), /the cause/);

  const pane = await openPane(page, "Waits");
  await dragRange(page, 0.2, 0.6);
  assert.equal(await pane.locator(".badge").textContent(), "whole run");
  assert.deepEqual(await readTable(page, "Waits"), shown);
});
