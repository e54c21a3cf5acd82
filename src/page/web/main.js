// Reads the profile that is in the page, and starts the shell.

import { EVERYTHING } from "./app.js";
import { fill } from "./dom.js";
import { PANES } from "./panes.js";
import { createTabs } from "./tabs.js";
import { startTheme } from "./theme.js";

const model = JSON.parse(document.getElementById("profile")?.textContent ?? "");

/** @type {import("./app.js").App} */
const app = {
  model,
  selection: EVERYTHING,
  spot: null,
  select(change) {
    app.selection = { ...app.selection, ...change };
    tabs.draw();
  },
  showPane: (id) => tabs.show(id),
  showSource(spot) {
    app.spot = spot;
    app.showPane("source");
  },
};

const tabs = createTabs(PANES.filter((pane) => pane.present?.(model) ?? true), app);
startTheme(tabs.draw);
addEventListener("resize", tabs.draw);
fill(document.body, tabs.list, tabs.panels);
tabs.show(location.hash.slice(1));
