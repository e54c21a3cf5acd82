// A lane for each thread, and memory, over time.

import {
  LOWEST_STACK, activityOf, describeActivity, drawActivity, paintsFor,
} from "../activity.js";
import { createBrush, timeAxis } from "../brush.js";
import { fill, h, prepareCanvas } from "../dom.js";
import { colour } from "../theme.js";
import { card, empty } from "../widgets.js";
import { createMemory } from "./timeline-memory.js";

/** @typedef {import("../app.js").App} App */

const ROOM = 384;
const LOWEST_LANE = 2;
const HIGHEST_LANE = 80;
const LABEL_HEIGHT = 18;

/**
 * Choosing the only chosen lane again chooses all.
 * @param {App} app
 * @param {number} lane
 * @param {boolean} adding
 */
function choose(app, lane, adding) {
  const before = app.selection.lanes ?? [];
  const others = adding ? before.filter((other) => other !== lane) : [];
  const dropped = before.includes(lane) && (adding || before.length === 1);
  const lanes = dropped ? others : [...others, lane].sort((a, b) => a - b);
  app.select({ lanes: lanes.length % app.model.data.lanes.length ? lanes : null });
}

/** @param {App} app */
function createLanes(app) {
  const { model } = app;
  const { data, laneLabels } = model;
  const { edges } = data;
  const lanes = data.lanes.map((_, lane) => activityOf(model, [lane]));
  const pitch = Math.max(LOWEST_LANE, Math.min(HIGHEST_LANE, Math.floor(ROOM / lanes.length)));
  const stacked = pitch > LOWEST_STACK;
  const canvas = h("canvas");
  const labels = h("div", { class: "lane-labels", "aria-hidden": true });
  const brush = createBrush(app, {
    label: "Threads over time. Up, down and Enter choose a thread",
    rows: lanes.length,
    choose: (lane, adding) => choose(app, lane, adding),
    describe: (bin, lane) => [
      h("strong", {}, `${laneLabels[lane]} on ${data.groups[data.lanes[lane].group].host}`,
        data.groups[data.lanes[lane].group].hosts > 1 && " and others"),
      describeActivity(model, lanes[lane], bin),
    ],
  });

  function drawLabels() {
    let free = 0;
    fill(labels, data.lanes.map(({ group }, lane) => {
      const stands = data.lanes[lane - 1]?.group !== group || data.groups.length === 1;
      if (pitch < LABEL_HEIGHT && (lane * pitch < free || !stands)) return null;
      free = lane * pitch + LABEL_HEIGHT;
      return h("div", {
        class: app.selection.lanes?.includes(lane) && "chosen",
        style: { top: `${lane * pitch}px`, "line-height": `${Math.max(pitch, 11)}px` },
        onclick: (/** @type {MouseEvent} */ event) => choose(app, lane, event.shiftKey),
      }, laneLabels[lane]);
    }));
  }

  let drawn = "";
  function draw() {
    brush.draw();
    const chosen = app.selection.lanes;
    const theme = colour("compute");
    // A new range changes only the brush.
    const wanted = [chosen, theme, canvas.parentElement?.clientWidth, devicePixelRatio].join(";");
    if (wanted === drawn) return;
    drawn = wanted;
    const { context, width } = prepareCanvas(canvas, pitch * lanes.length);
    const paints = paintsFor(context);
    data.lanes.forEach(({ group }, lane) => {
      const endsGroup = data.lanes[lane + 1]?.group !== group;
      const gap = pitch < LOWEST_STACK ? 0 : Math.max(1, Math.floor(pitch / (endsGroup ? 8 : 20)));
      context.globalAlpha = !chosen || chosen.includes(lane) ? 1 : 0.25;
      const box = { top: lane * pitch, width, height: pitch - gap, ...paints };
      drawActivity(context, box, edges, lanes[lane]);
    });
    drawLabels();
  }

  const gaps = [
    data.run.region !== null && "outside the region", data.run.paused_s > 0 && "in pauses",
  ].filter(Boolean);
  const element = card("Ranks and threads",
    h("div", { class: "over-time" },
      labels, h("div", { class: "plot lanes" }, canvas, brush.element), timeAxis(edges)),
    h("p", { class: "note" },
      "Drag to choose a time. Click a lane to choose it, with Shift for several. Colours are ",
      `${stacked ? "stacked" : "mixed"} by their shares of each step. `,
      gaps.length > 0 && `Stripes are time ${gaps.join(" or ")}. `, model.ioGap),
    data.groups.length < data.run.ranks && h("p", { class: "note" },
      "Each lane is a group of ranks. A page made with --rank shows some of them one by one."));
  return { element, draw };
}

/** @type {import("../app.js").Pane} */
export const timelinePane = {
  id: "timeline",
  title: "Timeline",
  mount(root, app) {
    if (app.model.data.edges.length < 2 || !app.model.data.lanes.length) {
      return () => fill(root, card("Timeline", empty("This profile has no timeline.")));
    }
    const charts = [createMemory(app), createLanes(app)];
    fill(root, charts.map(({ element }) => element));
    return () => charts.forEach(({ draw }) => draw());
  },
};
