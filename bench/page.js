// Times a page in a new headless Chromium, for page.py. Prints a JSON object of seconds.
// Usage: node bench/page.js CHROMIUM FILE

import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";

const [executablePath, file] = process.argv.slice(2);
const browser = await chromium.launch({ executablePath, args: ["--disable-gpu"] });
const page = await browser.newPage({ viewport: { width: 1280, height: 800 } });
page.on("pageerror", (error) => {
  console.error(error);
  process.exitCode = 1;
});

/** Seconds until the act's result is drawn: the second frame begins when the first is done. */
async function time(act) {
  const start = performance.now();
  await act();
  await page.evaluate(async () => {
    await new Promise(requestAnimationFrame);
    await new Promise(requestAnimationFrame);
  });
  return (performance.now() - start) / 1000;
}

const load = await time(async () => {
  await page.goto(pathToFileURL(file).href);
  await page.keyboard.press("?");
});
if (!(await page.locator("#keys").isVisible())) throw new Error("the page did not answer a key");
await page.keyboard.press("?");

const [panes, ranges] = [{}, {}];
const titles = await page.getByRole("tab").allTextContents();
for (const title of [...titles.slice(1), titles[0]]) {
  panes[title] = await time(() => page.keyboard.press("]"));
  const { x, y, width } = await page.locator(".strip .brush").boundingBox();
  await page.mouse.move(x + 0.1 * width, y + 10);
  await page.mouse.down();
  await page.mouse.move(x + 0.9 * width, y + 10);
  ranges[title] = await time(() => page.mouse.up());
  await page.locator(".filters .chip").click();
  await page.getByRole("tab", { selected: true }).focus();
}
await browser.close();
console.log(JSON.stringify({ load, panes, ranges }));
