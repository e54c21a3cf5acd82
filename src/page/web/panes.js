// The panes, in the order of their tabs.

import { overviewPane } from "./panes/overview.js";

/** @type {import("./app.js").Pane[]} */
export const PANES = [
  overviewPane,
];
