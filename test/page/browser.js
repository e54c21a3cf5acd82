// One headless Chromium for all tests, and ways to read what a page shows.

import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { after, test } from "node:test";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";

let launched;
after(async () => (await launched)?.close());

function launch() {
  const executablePath = process.env.PATH.split(delimiter)
    .flatMap((folder) => ["chromium", "chromium-browser"].map((name) => join(folder, name)))
    .find(existsSync);
  assert.ok(executablePath, "these tests need chromium on PATH");
  return chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
}

// A new tab costs more than most tests do.
let tab;
let problems = [];

async function openTab() {
  const page = await (await (launched ??= launch())).newPage();
  page.setDefaultTimeout(30_000);
  page.on("pageerror", (error) => problems.push(error.stack));
  page.on("console", (message) => problems.push(`console: ${message.text()}`));
  page.on("dialog", (dialog) => problems.push(`dialog: ${dialog.message()}`) && dialog.dismiss());
  page.on("request", (request) => {
    if (!request.isNavigationRequest() || !request.url().startsWith("file:")) {
      problems.push(`request: ${request.url()}`);
    }
  });
  return page;
}

let loads = 0;

/** Loads a page afresh, in a laptop's window. */
export async function open(path, { pane = "", colorScheme = "light", width = 1280 } = {}) {
  const page = await (tab ??= openTab());
  await page.emulateMedia({ colorScheme });
  await page.setViewportSize({ width, height: 800 });
  await page.mouse.move(0, 0);
  await page.goto(`${pathToFileURL(path)}?${++loads}#${pane}`);
  return page;
}

/** A test that also fails on anything in the console, and on any request for anything. */
export function browserTest(name, body) {
  test(name, async (context) => {
    problems = [];
    try {
      await body(context);
    } finally {
      assert.deepEqual(problems, []);
    }
  });
}

/** Clicks a tab, and returns its pane. */
export async function openPane(page, title) {
  await page.getByRole("tab", { name: title, exact: true }).click();
  return page.getByRole("tabpanel");
}

/** The text of a table's cells, as an object for each row, by the columns' keys. */
export async function readTable(page, label) {
  return page.getByRole("table", { name: label, exact: true }).evaluate((table) =>
    [...table.tBodies[0].rows].map((row) =>
      Object.fromEntries([...row.cells].map((cell) => [cell.dataset.key, cell.textContent]))));
}

const UNITS = {
  "": 1, "%": 0.01, s: 1, ms: 1e-3, µs: 1e-6, ns: 1e-9, k: 1e3, M: 1e6, G: 1e9, T: 1e12,
  B: 1, KiB: 2 ** 10, MiB: 2 ** 20, GiB: 2 ** 30, TiB: 2 ** 40,
};

/** Asserts that a text such as "12.3 ms" is the value, to its last digit and the slack. */
export function assertShows(text, value, slack = 0) {
  if (value === null) return assert.equal(text, "–");
  const found = /^~?(-?[\d,]+(?:\.(\d+))?) ?([^\s?*]*)[?*]?$/.exec(text.trim());
  assert.ok(found && found[3] in UNITS, `'${text}' is no number`);
  const unit = UNITS[found[3]];
  const shown = Number(found[1].replaceAll(",", "")) * unit;
  // "0 s" is exactly that.
  const digit = text === "0 s" ? 0 : 10 ** -(found[2]?.length ?? 0) * unit;
  // JSON has six decimals.
  assert.ok(Math.abs(shown - value) <= 0.51 * digit + 1e-6 + slack, `'${text}' is not ${value}`);
}

/** The same for those keys of a row of readTable, and of a view's row. */
export function assertRow(cells, row, keys) {
  for (const key of keys) assertShows(cells[key], row[key]);
}

/** Drags over the strip above the panes, between two shares of its width. */
export async function dragRange(page, from, to, target = page.locator(".strip .brush")) {
  const { x, y, width } = await target.boundingBox();
  await page.mouse.move(x + from * width, y + 10);
  await page.mouse.down();
  await page.mouse.move(x + to * width, y + 10, { steps: 2 });
  await page.mouse.up();
  return shownOptions(page);
}

/** The options of prof-report that the page gives for its filter, such as ["--time", "1:2"]. */
export async function shownOptions(page) {
  return (await page.locator(".filters code").textContent()).split(" ");
}

/** The share of each named colour in a box of the lanes' canvas. */
export function painted(page, ids, ...box) {
  return page.locator(".lanes canvas").evaluate((canvas, [names, ...within]) => {
    // Of a copy, since Chromium warns when a canvas is read twice.
    const copy = new OffscreenCanvas(canvas.width, canvas.height).getContext("2d");
    copy.drawImage(canvas, 0, 0);
    const { data } = copy.getImageData(...within);
    const style = getComputedStyle(canvas);
    return Object.fromEntries(names.map((id) => {
      const rgb = style.getPropertyValue(`--${id}`).match(/\w\w/g).map((hex) => parseInt(hex, 16));
      let pixels = 0;
      for (let at = 0; at < data.length; at += 4) pixels += rgb.every((c, i) => data[at + i] === c);
      return [id, (4 * pixels) / data.length];
    }));
  }, [ids, ...box]);
}
