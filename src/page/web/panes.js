// The panes, in the order of their tabs.

import { flamePane } from "./panes/flame.js";
import { heapPane } from "./panes/heap.js";
import { ioPane } from "./panes/io.js";
import { mpiPane } from "./panes/mpi.js";
import { overviewPane } from "./panes/overview.js";
import { regionsPane } from "./panes/regions.js";
import { rooflinePane } from "./panes/roofline.js";
import { sourcePane } from "./panes/source.js";
import { spreadPane } from "./panes/spread.js";
import { functionsPane, linesPane } from "./panes/tables.js";
import { countersPane, loopsPane, openmpPane } from "./panes/tables-whole.js";
import { timelinePane } from "./panes/timeline.js";
import { waitsPane } from "./panes/waits.js";

/** @type {import("./app.js").Pane[]} */
export const PANES = [
  overviewPane,
  timelinePane,
  flamePane,
  functionsPane,
  linesPane,
  loopsPane,
  sourcePane,
  spreadPane,
  mpiPane,
  waitsPane,
  openmpPane,
  regionsPane,
  ioPane,
  heapPane,
  countersPane,
  rooflinePane,
];
