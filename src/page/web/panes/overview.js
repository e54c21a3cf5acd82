import { fill } from "../dom.js";
import { card } from "../widgets.js";

/** @type {import("../app.js").Pane} */
export const overviewPane = {
  id: "overview",
  title: "Overview",
  mount: (root) => () => fill(root, card("Verdict")),
};
