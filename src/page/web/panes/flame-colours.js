// What the colour of a frame means.

import { EVERYTHING, byNode } from "../model/index.js";

/** @typedef {import("../model/types.js").Model} Model */
/** @typedef {import("../model/types.js").Selection} Selection */

/**
 * @typedef {object} Colouring
 * @property {string} meaning
 * @property {{label: string, variable: string}[]} legend with variables of the style sheets
 * @property {(node: number) => string} variableOf
 */

const NO_COLOUR = "blocked";
/** flame.css has a colour for each. */
const MOST_MODULES = 6;

/**
 * By the kind of time that a frame and its callees have most of.
 * @param {Model} model
 * @param {Selection} selection
 * @returns {Colouring}
 */
export function byKindOfTime(model, selection) {
  const kinds = model.metrics.filter(({ kind }) => kind === "part");
  const chosen = kinds.filter(({ id }) => id === selection.metric);
  const parts = (chosen.length ? chosen : kinds).flatMap(({ id, label }) => {
    const total = byNode(model, { ...selection, metric: id })?.total;
    return total?.[0] ? [{ variable: id, label, total }] : [];
  });
  return {
    meaning: "Most of a frame's time is",
    legend: parts,
    variableOf(node) {
      const most = Math.max(...parts.map(({ total }) => total[node]));
      return parts.find(({ total }) => most > 0 && total[node] === most)?.variable ?? NO_COLOUR;
    },
  };
}

/**
 * By the program or library that a function is in. The modules are ranked over the whole run, so
 * that a filter does not change their colours.
 * @param {Model} model
 * @returns {Colouring}
 */
export function byModule(model) {
  /** @param {number} node */
  const moduleOf = (node) => (node ? model.data.functions[model.tree.func[node]].module : null);
  /** @type {Map<string, number>} */
  const seconds = new Map();
  byNode(model, EVERYTHING)?.self.forEach((value, node) => {
    const module = moduleOf(node);
    if (module) seconds.set(module, (seconds.get(module) ?? 0) + value);
  });
  const legend = [...seconds].sort((a, b) => b[1] - a[1]).slice(0, MOST_MODULES)
    .map(([label], index) => ({ label, variable: `module-${index}` }));
  return {
    meaning: "The function is in",
    legend: [...legend, { label: "another, or none", variable: NO_COLOUR }],
    variableOf: (node) =>
      legend.find(({ label }) => label === moduleOf(node))?.variable ?? NO_COLOUR,
  };
}
