// Reads the profile that is in the page, and starts the shell.

import { fill, h } from "./dom.js";
import { createFilters } from "./filters.js";
import { createHeader } from "./header.js";
import { startKeys } from "./keys.js";
import { EVERYTHING, createModel } from "./model/index.js";
import { PANES } from "./panes.js";
import { createStrip } from "./strip.js";
import { createTabs } from "./tabs.js";
import { startTheme } from "./theme.js";

const model = createModel(JSON.parse(document.getElementById("profile")?.textContent ?? ""));
const panes = PANES.filter((pane) => pane.present?.(model) ?? true);

/** @type {import("./app.js").App} */
const app = {
  model,
  selection: EVERYTHING,
  spot: null,
  select(change) {
    app.selection = { ...app.selection, ...change };
    draw();
  },
  showPane(id) {
    tabs.show(id);
    // So that the browser's Back button returns to the pane before.
    location.hash = id;
  },
  showSource(spot) {
    app.spot = spot;
    app.showPane("source");
  },
};

function draw() {
  strip.draw();
  filters.draw();
  tabs.draw();
}

const toggleTheme = startTheme(draw);
const keys = startKeys(app, panes, toggleTheme);
const strip = createStrip(app);
const filters = createFilters(app);
const tabs = createTabs(panes, app);

fill(document.body,
  createHeader(model.data, toggleTheme, keys.toggle),
  keys.element,
  strip.element,
  h("nav", {}, tabs.list, filters.element),
  tabs.panels);
draw();
tabs.show(location.hash.slice(1));

addEventListener("hashchange", () => {
  if (location.hash.slice(1) !== tabs.current()) tabs.show(location.hash.slice(1));
});
addEventListener("resize", draw);
