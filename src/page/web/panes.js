// The panes, in the order of their tabs.

import { overviewPane } from "./panes/overview.js";
import { sourcePane } from "./panes/source.js";
import { functionsPane, linesPane } from "./panes/tables.js";
import { countersPane, loopsPane, openmpPane } from "./panes/tables-whole.js";
import { timelinePane } from "./panes/timeline.js";

/** @type {import("./app.js").Pane[]} */
export const PANES = [
  overviewPane,
  timelinePane,
  functionsPane,
  linesPane,
  loopsPane,
  sourcePane,
  openmpPane,
  countersPane,
];
