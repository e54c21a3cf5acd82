import assert from "node:assert/strict";
import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { browserTest, open, openPane, readTable } from "./browser.js";
import { Bench, phases } from "./recordings.js";

const openTab = (page) => page.getByRole("tab", { selected: true }).textContent();

browserTest("keys move among the panes, but not while typing", async () => {
  const page = await open(phases().html());
  const titles = await page.getByRole("tab").allTextContents();
  const steps = [["2", 1], ["ArrowRight", 2], ["]", 3], ["[", 2], ["End", titles.length - 1],
    ["ArrowRight", 0], [String(1 + titles.indexOf("Functions")), titles.indexOf("Functions")]];
  for (const [key, index] of steps) {
    await page.keyboard.press(key);
    assert.equal(await openTab(page), titles[index], key);
  }
  await page.keyboard.type("/t1");
  assert.equal(await page.getByRole("searchbox").inputValue(), "t1");
  assert.equal(await openTab(page), "Functions");
  await page.keyboard.press("Shift+Tab");
  assert.equal(await page.evaluate(() => getComputedStyle(document.activeElement).outlineStyle),
    "solid");
  await page.getByRole("tab", { selected: true }).press("?");
  assert.match(await page.locator("#keys").innerText(), /choose a range/);
});

browserTest("the theme is the system's until it is changed, on canvases too", async () => {
  const look = (page) => page.evaluate(() => ({
    dark: Number(getComputedStyle(document.body).backgroundColor.match(/\d+/)[0]) < 128,
    strip: document.querySelector(".strip canvas").toDataURL(),
  }));
  const page = await open(phases().html(), { colorScheme: "dark" });
  const dark = await look(page);
  await page.getByRole("button", { name: "Light / dark" }).click();
  const light = await look(page);
  assert.deepEqual([dark.dark, light.dark], [true, false]);
  assert.notEqual(light.strip, dark.strip);
  await page.keyboard.press("t");
  assert.deepEqual(await look(page), dark);
});

browserTest("no pane is wider than a small laptop's window", async () => {
  const page = await open(phases().html(), { width: 1000 });
  for (const title of await page.getByRole("tab").allTextContents()) {
    await page.keyboard.press("]");
    const { scrollWidth, clientWidth } = await page.evaluate(() => {
      const root = document.documentElement;
      return { scrollWidth: root.scrollWidth, clientWidth: root.clientWidth };
    });
    assert.equal(scrollWidth, clientWidth, `the pane after ${title}`);
  }
});

browserTest("markup in a path, a line, a label and the command stays text", async () => {
  const markup = "<!--<script></script><img src=x onerror=alert(1)>&amp;";
  const bench = new Bench();
  // The slash of the closing tag ends a folder's name.
  const path = join(bench.folder, `${markup}.c`);
  const line = `for (volatile long i = 0; i < 20000000; i = i + 1) {} /* ${markup} \u2028 */`;
  mkdirSync(dirname(path));
  writeFileSync(path, `int main(void)\n{\n${line}\n}\n`);
  bench.run(["gcc", "-O1", "-g", path, "-o", "program"]);
  bench.run(["prof-run", "-F", 2000, "--label", markup, "./program", markup]);

  const page = await open(bench.html());
  const { run } = bench.report();
  assert.ok(run.command.includes(markup));
  assert.equal(await page.getByRole("heading", { level: 1 }).textContent(), markup + run.command);
  assert.ok((await page.title()).startsWith(markup));
  await openPane(page, "Source");
  assert.equal(await page.getByRole("combobox", { name: "File" }).inputValue(), path);
  assert.equal((await readTable(page, "Source"))[2].text, line);
  for (const tab of await page.getByRole("tab").all()) await tab.click();
  assert.equal(await page.locator("img, script").count(), 0);

  // A file that has gone keeps its costs.
  rmSync(path);
  await open(bench.html("--rank", 0), { pane: "source" });
  assert.match(await page.locator(".source .warning").textContent(), /found|missing|read/);
  const [cells] = (await readTable(page, "Source")).filter((row) => row.line === "3");
  assert.deepEqual([cells.text, cells.share.endsWith("%")], ["", true]);
});
