// The model's rows for the selection, with shares of the chosen metric.

import { basis, functionRows, lineRows } from "../model/index.js";

/** @typedef {import("../app.js").App} App */
/** @typedef {import("../model/types.js").Row} Row */

/** @param {App} app */
export function chosenMetric({ model, selection }) {
  return model.metrics.find(({ id }) => id === selection.metric) ?? model.metrics[0];
}

/**
 * What shares are of: all of the chosen threads' time, or of their events.
 * @param {App} app
 */
export function wholeOf(app) {
  const { value, thread_s: time } = basis(app.model, { ...app.selection, node: null });
  return chosenMetric(app).kind === "event" ? value : time;
}

/**
 * The model's shares are of time, whatever the metric.
 * @param {App} app
 * @param {Row[] | null} rows
 * @returns {Row[]}
 */
export function ofMetric(app, rows) {
  if (!rows || chosenMetric(app).kind !== "event") return rows ?? [];
  const whole = wholeOf(app);
  return rows.map((row) =>
    ({ ...row, share: whole && row.value !== null ? row.value / whole : null, share_error: null }));
}

/** @param {App} app */
export function chosenFunctions(app) {
  return ofMetric(app, functionRows(app.model, app.selection));
}

/** @param {App} app */
export function chosenLines(app) {
  return ofMetric(app, lineRows(app.model, app.selection));
}

/**
 * What the seconds of a table are.
 * @param {App} app
 */
export function unitWords(app) {
  const { kind, label } = chosenMetric(app);
  const threaded = app.model.data.lanes.some((lane) => lane.last > 0);
  return `${kind === "event" ? `Shares are of ${label}. ` : ""}Times are `
    + `${kind === "part" ? `those of "${label}", ` : ""}per rank`
    + `${threaded ? ", summed over its threads" : ""}.`;
}
