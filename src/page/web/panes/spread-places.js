// The spread over hosts, ranks and threads, and which rank has the most.

import { fill, h } from "../dom.js";
import { number } from "../format.js";
import { byPlace, extremesOf } from "../model/index.js";
import { link } from "../widgets.js";
import { chosenMetric, perRank } from "./flame-words.js";
import { createTree } from "./spread-tree.js";

/** @typedef {import("../model/types.js").Extremes} Extremes */
/** @typedef {import("../model/types.js").Place} Place */

/** At first, levels are open while that shows no more rows than this. */
const ROWS_OPENED = 80;
const FEWEST_IN_CHART = 8;
/** A row names its highest rank if that has this many times the mean. */
const STANDS_OUT = 1.02;
const GROUPED = "Bars are means, and their tips reach the highest rank. ";
const MEANS_ONLY = "For this choice the page has only the means of some groups, in which one " +
  "rank can be higher. ";
const THINNED = "Small paths were thinned to fit the page, so their spread is rough. ";
const BY_PROBES = "These figures are those of --ranks, where the probes time MPI and OpenMP. " +
  "Call paths go by the stacks, so their sum can differ.";

/**
 * Null if that of any is unknown.
 * @param {(Extremes | null)[]} list
 */
function merged(list) {
  return list.reduce((a, b) => a && b && {
    ...(b.min < a.min ? b : a), max: Math.max(a.max, b.max),
    max_rank: (b.max > a.max ? b : a).max_rank,
  });
}

/**
 * By place: the least and the most on one of its ranks. Threads have none.
 * @param {import("../app.js").App} app
 * @param {(number | null)[]} values by place
 * @param {boolean} own
 */
function findExtremes({ model, selection }, values, own) {
  /** @type {(Extremes | null)[]} */
  const found = model.places.map(() => null);
  for (const { id, kind, children, group, ranks } of [...model.places].reverse()) {
    const value = values[id];
    if (kind === "job" || kind === "host") {
      found[id] = merged(children.map((child) => found[child]));
    } else if (kind === "rank" && value !== null) {
      const { first } = model.data.groups[group];
      // What the page keeps of a group's ranks includes the callees.
      if (ranks > 1 && value > 0) found[id] = own ? null : extremesOf(model, selection, group);
      else found[id] = { min: value, min_rank: first, max: value, max_rank: first };
    }
  }
  return found;
}

/** @param {Place[]} places */
function openedAtFirst(places) {
  const open = new Set([0]);
  let rows = places[0].children.length;
  for (const kind of ["host", "rank"]) {
    const level = places.filter((place) => place.kind === kind);
    rows += level.reduce((sum, place) => sum + place.children.length, 0);
    if (rows > ROWS_OPENED) break;
    for (const { id, children } of level) if (kind === "host" || children.length > 1) open.add(id);
  }
  return open;
}

/**
 * @param {import("../app.js").App} app
 * @param {() => void} toggled
 */
export function createPlaces(app, toggled) {
  const { model } = app;
  const { places } = model;
  const groups = places.filter(({ kind }) => kind === "rank").sort((a, b) => a.group - b.group);
  const open = openedAtFirst(places);
  /** @param {number} id */
  const choose = (id) => app.select({ lanes: id ? places[id].lanes : null });
  const view = createTree({ label: "Places", open, toggled, choose });
  const summary = h("p", { class: "spread-summary" });
  const chart = h("div", { class: "spread-chart", "aria-hidden": true });
  const foot = h("p", { class: "note" });

  /** @param {Place} place */
  function visit({ id, parent }) {
    open.add(parent);
    choose(id);
    view.reveal(id);
    view.focus(id);
  }

  /** @param {boolean} own only the chosen call path's own part */
  function draw(own) {
    const metric = chosenMetric(app);
    const { values, clock } = byPlace(model, app.selection, own);
    const extremes = findExtremes(app, values, own);
    const chosen = new Set(app.selection.lanes);
    /** @param {Place} place */
    const mean = ({ id, ranks }) => (values[id] ?? 0) / ranks;
    /** @param {Place} place */
    const most = (place) => extremes[place.id]?.max ?? mean(place);
    /** @param {Place} place */
    const isChosen = ({ id, lanes }) => (id ? lanes.every((l) => chosen.has(l)) : !chosen.size);
    /** @param {number} value */
    const show = (value) => perRank(metric, value, 1);
    /** @param {Place} place */
    function peak(place) {
      const ends = extremes[place.id];
      return ends && ends.max > STANDS_OUT * mean(place)
        ? `max ${show(ends.max)} on rank ${ends.max_rank}` : "";
    }
    const scale = Math.max(...groups.map(most)) || 1;

    view.draw([0], (id) => {
      const place = places[id];
      const value = values[id];
      return {
        label: place.label, children: place.children, selected: isChosen(place),
        amount: perRank(metric, value, place.ranks),
        share: value !== null && values[0] ? value / values[0] : null,
        bar: mean(place) / scale, reach: most(place) / scale,
        remark: id > 0 && h("span", { class: "muted", "data-key": "peak" }, peak(place)),
      };
    });

    chart.hidden = groups.length < FEWEST_IN_CHART || !values[0];
    fill(chart, groups.map((place) => h("div", {
      class: isChosen(place) && "chosen", onclick: () => visit(place),
      title: `${place.label}: ${show(mean(place))}\n${peak(place)}`,
      style: {
        "--bar-end": `${100 * mean(place) / scale}%`, "--reach": `${100 * most(place) / scale}%`,
      },
    })));

    /** @param {Place} job */
    function summaryWords(job) {
      const all = extremes[job.id];
      const highest = groups.reduce((a, b) => (most(b) > most(a) ? b : a));
      const known = extremes[highest.id];
      const name = known ? `rank ${known.max_rank}` : highest.label;
      return [
        all ? `Min ${show(all.min)} on rank ${all.min_rank}, mean ` : "Mean ", show(mean(job)),
        ", ", h("b", {}, `max ${all ? "" : "at least "}${show(most(highest))}`),
        ` (${number(most(highest) / mean(job))} × the mean) on `,
        link(name, () => visit(highest), `Choose ${highest.label}`),
      ];
    }
    summary.hidden = places[0].ranks < 2 || !values[0];
    fill(summary, summaryWords(places[0]));

    const { node, range } = app.selection;
    const thinned = model.data.lanes.some((lane) => (range ? lane.track : lane.cells).thinned);
    fill(foot,
      groups.length < places[0].ranks && !summary.hidden && (extremes[0] ? GROUPED : MEANS_ONLY),
      node && thinned ? THINNED : null,
      metric.kind === "part" && clock === "probe" && BY_PROBES);
  }

  return { element: h("div", {}, summary, chart, view.element, foot), draw };
}
