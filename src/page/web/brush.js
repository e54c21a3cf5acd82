// A sheet over a chart of time, on which the mouse and the keys choose a range.

import { positionOf } from "./activity.js";
import { h, set } from "./dom.js";
import { snapRange } from "./model/index.js";
import { hideTooltip, showTooltip } from "./tooltip.js";

const LEAST_DRAG = 4;

/**
 * @typedef {object} BrushOptions
 * @property {string} label
 * @property {(bin: number, row: number) => import("./dom.js").Child} describe
 * @property {number} [rows]  Of equal height, among which the up and down keys move.
 * @property {(row: number, adding: boolean) => void} [choose]  On a click or Enter.
 */

/** @type {(value: number, highest: number) => number} */
const clamp = (value, highest) => Math.max(0, Math.min(highest, value));

/**
 * @param {import("./app.js").App} app
 * @param {BrushOptions} options
 */
export function createBrush(app, { label, describe, rows = 1, choose }) {
  const { edges } = app.model.data;
  const lastBin = edges.length - 2;
  let bin = 0;
  let row = 0;
  /** @type {number | null} The bin at which a range that is being chosen began. */
  let anchor = null;
  /** @type {number | null} */
  let pressedAt = null;

  /** @type {(time: number) => string} */
  const left = (time) => `${100 * positionOf(edges, time)}%`;
  const marked = () => snapRange(app.model,
    edges[Math.min(anchor ?? bin, bin)], edges[Math.max(anchor ?? bin, bin) + 1]);

  function draw(range = app.selection.range) {
    set(element, { class: range ? "brush ranged" : "brush" });
    if (range) set(element, { style: { "--from": left(range.from), "--to": left(range.to) } });
  }

  /** @param {{clientX: number, clientY: number}} [pointer] */
  function showCursor(pointer) {
    const [from, to] = [edges[bin], edges[bin + 1]];
    const words = `${from} to ${to} s`;
    set(element, { "aria-valuenow": from, "aria-valuetext": words });
    set(cursor, {
      hidden: false,
      style: {
        left: left(from),
        right: `calc(100% - ${left(to)})`,
        top: `${(100 * row) / rows}%`,
        height: `${100 / rows}%`,
      },
    });
    if (!pointer) cursor.scrollIntoView({ block: "nearest" });
    const { right, bottom } = cursor.getBoundingClientRect();
    showTooltip(pointer ?? { clientX: right, clientY: bottom },
      h("div", { class: "muted" }, words), describe(bin, row));
  }

  function hideCursor() {
    cursor.hidden = true;
    hideTooltip();
  }

  /** @param {PointerEvent} event */
  function follow({ clientX, clientY }) {
    const box = element.getBoundingClientRect();
    const position = (clientX - box.left) / box.width;
    bin = clamp(edges.filter((edge) => positionOf(edges, edge) <= position).length - 1, lastBin);
    row = clamp(Math.floor((rows * (clientY - box.top)) / box.height), rows - 1);
  }

  /** @param {PointerEvent} event */
  const isDragging = (event) =>
    pressedAt !== null && Math.abs(event.clientX - pressedAt) >= LEAST_DRAG;

  /** @param {PointerEvent} event */
  function onpointerdown(event) {
    if (event.button !== 0) return;
    element.setPointerCapture(event.pointerId);
    follow(event);
    [anchor, pressedAt] = [bin, event.clientX];
  }

  /** @param {PointerEvent} event */
  function onpointermove(event) {
    follow(event);
    if (pressedAt === null) anchor = null;
    if (isDragging(event)) draw(marked());
    showCursor(event);
  }

  /** @param {PointerEvent} event */
  function onpointerup(event) {
    if (isDragging(event)) app.select({ range: marked() });
    else if (pressedAt !== null) choose?.(row, event.shiftKey || event.ctrlKey || event.metaKey);
    release();
  }

  function release() {
    anchor = pressedAt = null;
    draw();
  }

  /** @param {KeyboardEvent} event */
  function onkeydown(event) {
    const { key, shiftKey } = event;
    const far = Math.ceil(lastBin / 10);
    const across = {
      ArrowLeft: -1, ArrowRight: 1, PageUp: -far, PageDown: far, Home: -Infinity, End: Infinity,
    }[key];
    const down = { ArrowUp: -1, ArrowDown: 1 }[key];
    if (event.altKey) return;
    if (across) {
      anchor = shiftKey ? (anchor ?? bin) : null;
      bin = clamp(bin + across, lastBin);
      if (shiftKey) app.select({ range: marked() });
    } else if (down && rows > 1) {
      row = clamp(row + down, rows - 1);
    } else if (key === "Enter" && choose) {
      choose(row, shiftKey);
    } else {
      if (key === "Escape") release();
      return;
    }
    event.preventDefault();
    showCursor();
  }

  const cursor = h("div", { class: "cursor", hidden: true });
  const element = h("div", {
    class: "brush",
    role: "slider",
    tabindex: 0,
    "aria-label": `${label}. Shift and the left and right arrows choose a range`,
    "aria-valuemin": edges[0],
    "aria-valuemax": edges[lastBin + 1],
    "aria-valuenow": edges[0],
    onpointerdown,
    onpointermove,
    onpointerup,
    onpointercancel: release,
    onpointerleave: hideCursor,
    onblur: hideCursor,
    onkeydown,
  }, cursor);
  return { element, draw: () => draw() };
}

/**
 * Round times, for under a chart.
 * @param {number[]} edges
 */
export function timeAxis(edges) {
  const [first, last] = [edges[0], edges[edges.length - 1]];
  const power = 10 ** Math.floor(Math.log10((last - first) / 10));
  const step = power * ([1, 2, 5].find((times) => (last - first) / (power * times) <= 10) ?? 10);
  const ticks = [];
  for (let n = Math.ceil(first / step); positionOf(edges, n * step) < 0.96; n++) {
    const left = `${100 * positionOf(edges, n * step)}%`;
    ticks.push(h("span", { style: { left } }, `${Number((n * step).toPrecision(12))} s`));
  }
  return h("div", { class: "axis", "aria-hidden": true }, ticks);
}
