/* What the panes may ask of a profile. Nothing here touches the document. */
export { basis, byMetric, byNode, byPlace, extremesOf, nodeLine, timeSplit } from "./cube.js";
export { createModel } from "./model.js";
export { matrix, roofline } from "./plots.js";
export { hasRank, lanesOfRanks } from "./places.js";
export { functionRows, lineRows } from "./rows.js";
export { sourceOf, textAt } from "./source.js";
export { snapRange, timeline } from "./timeline.js";
export { EVERYTHING, PARTS, SHOWN_PARTS } from "./values.js";
