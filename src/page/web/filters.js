// The bar that chooses a metric and a place, and shows each filter in force.

import { fill, h } from "./dom.js";
import { plural, shortName } from "./format.js";
import { EVERYTHING, basis } from "./model/index.js";
import { equivalentOptions, placeWords } from "./options.js";

/** @typedef {import("./model/types.js").Model} Model */

// Below this, a share of a tenth is uncertain by a fifth of itself.
const FEW_SAMPLES = 200;

/**
 * @param {Model} model
 * @returns {{label: string, lanes: number[] | null}[]}
 */
function placeChoices({ places, data }) {
  const mainThreads = data.lanes.flatMap((lane, index) => (lane.last === 0 ? [index] : []));
  const hybrid = data.groups.length > 1 && mainThreads.length < data.lanes.length;
  /** @type {ReturnType<typeof placeChoices>} */
  const choices = [{ label: "everywhere", lanes: null }];
  if (hybrid && mainThreads.length) choices.push({ label: "main threads", lanes: mainThreads });
  for (const { kind, label, lanes, parent } of places) {
    // A host's only rank is still worth naming, but not a rank's only thread.
    if (lanes.length === (kind === "thread" ? places[parent].lanes : data.lanes).length) continue;
    const prefix = kind === "thread" ? `${places[parent].label}, ` : "";
    choices.push({ label: prefix + label, lanes });
  }
  return choices;
}

/** @param {import("./app.js").App} app */
export function createFilters(app) {
  const { model } = app;
  const choices = placeChoices(model);
  /** @type {HTMLSelectElement} */
  const metric = h("select", { onchange: () => app.select({ metric: metric.value }) },
    model.metrics.map(({ id, label }) => h("option", { value: id }, label)));
  /** @type {HTMLSelectElement} */
  const place = h("select",
    { onchange: () => app.select({ lanes: choices[place.selectedIndex].lanes }) },
    choices.map(({ label }) => h("option", {}, label)),
    h("option", { hidden: true, disabled: true }, "those chosen"));
  const chips = h("span", { class: "chips" });
  const status = h("span", { class: "status", role: "status" });

  /**
   * @param {string} text
   * @param {Partial<import("./app.js").Selection>} cleared
   */
  function chip(text, cleared) {
    const onclick = () => {
      app.select(cleared);
      (chips.querySelector("button") ?? metric).focus();
    };
    return h("button", { class: "chip", title: text, "aria-label": `Clear ${text}`, onclick },
      h("span", {}, text), "✕");
  }

  /** @param {number} node */
  const nameOf = (node) => shortName(model.data.functions[model.tree.func[node]].label, 36);

  function draw() {
    const { selection } = app;
    const { range, lanes, node } = selection;
    metric.value = selection.metric;
    /** @type {(choice?: {lanes: number[] | null}) => boolean} */
    const matches = (choice) => String(choice?.lanes) === String(lanes);
    if (!matches(choices[place.selectedIndex])) {
      place.selectedIndex = choices.some(matches) ? choices.findIndex(matches) : choices.length;
    }

    const filters = [
      range && chip(`${range.from} to ${range.to} s`, { range: null }),
      lanes && chip(placeWords(model, lanes), { lanes: null }),
      node ? chip(`under ${nameOf(node)}`, { node: null }) : null,
      selection.metric !== EVERYTHING.metric
        && chip(`only ${metric.selectedOptions[0].text}`, { metric: EVERYTHING.metric }),
    ];
    fill(chips, filters);

    const { samples, thinned } = basis(model, selection);
    const options = equivalentOptions(model, selection);
    fill(status,
      options && h("code", { title: "The same time and places, as options of prof-report" },
        options),
      range || lanes
        ? h("span", { class: samples < FEW_SAMPLES && "badge" },
          samples < FEW_SAMPLES && "only ", plural(samples, "sample"),
          thinned && ", small paths thinned")
        : "Drag across the timeline to filter by time");
  }

  const element = h("div", { class: "filters", role: "group", "aria-label": "Filter" },
    h("label", {}, "Metric ", metric),
    choices.length > 1 && h("label", {}, "Place ", place),
    chips, status);
  return { element, draw };
}
