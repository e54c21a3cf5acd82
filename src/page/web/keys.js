// The keys that work anywhere, and the list of all keys.

import { h } from "./dom.js";
import { EVERYTHING } from "./model/index.js";
import { hideTooltip } from "./tooltip.js";

const KEYS = [
  ["Tab", "next control, chart or table"],
  ["1 to 9, [ and ]", "open a pane by number; the one before or after"],
  ["Arrows, Home, End", "move in a chart, a table or the tabs"],
  ["Shift + ← →", "on a timeline, choose a range of time"],
  ["Enter", "open or choose what has the focus"],
  ["/", "search in this pane"],
  ["Esc", "clear the filter"],
  ["t", "light or dark"],
  ["?", "show or hide this list"],
];

/**
 * @param {import("./app.js").App} app
 * @param {import("./app.js").Pane[]} panes
 * @param {() => void} toggleTheme
 */
export function startKeys(app, panes, toggleTheme) {
  const element = h("dl", { id: "keys", "aria-label": "Keys", hidden: true },
    KEYS.map(([key, what]) => h("div", {}, h("dt", {}, key), h("dd", {}, what))));
  const toggle = () => {
    element.hidden = !element.hidden;
    if (!element.hidden) scrollTo(0, 0);
  };

  /** @param {number} index */
  function open(index) {
    const { id } = panes[(index + panes.length) % panes.length];
    app.showPane(id);
    document.getElementById(`tab-${id}`)?.focus();
  }
  const current = () => panes.findIndex(({ id }) => !document.getElementById(`pane-${id}`)?.hidden);

  /** @type {Record<string, () => void>} */
  const actions = {
    "[": () => open(current() - 1),
    "]": () => open(current() + 1),
    "/": () => {
      const pane = document.getElementById(`pane-${panes[current()].id}`);
      /** @type {HTMLElement | null | undefined} */ (pane?.querySelector("[type=search]"))?.focus();
    },
    Escape: () => {
      hideTooltip();
      app.select(EVERYTHING);
    },
    t: toggleTheme,
    "?": toggle,
  };
  panes.slice(0, 9).forEach((_, index) => (actions[index + 1] = () => open(index)));

  document.addEventListener("keydown", (event) => {
    const { target, key } = event;
    const typing = target instanceof HTMLInputElement
      ? target.type === "search" || target.type === "number"
      : target instanceof HTMLSelectElement && key !== "Escape";
    // Some keyboards need AltGr for a bracket, which counts as Ctrl and Alt.
    const modified = event.metaKey || event.ctrlKey !== event.altKey;
    if (event.defaultPrevented || typing || modified || !(key in actions)) return;
    event.preventDefault();
    actions[key]();
  });
  return { element, toggle };
}
