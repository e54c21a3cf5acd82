// The row of tabs and their panes. A pane costs nothing until it is opened.

import { h, set } from "./dom.js";
import { hideTooltip } from "./tooltip.js";

/**
 * @param {import("./app.js").Pane[]} panes
 * @param {import("./app.js").App} app
 */
export function createTabs(panes, app) {
  const entries = panes.map((pane) => ({
    pane,
    tab: h("button", {
      role: "tab",
      id: `tab-${pane.id}`,
      "aria-controls": `pane-${pane.id}`,
      onclick: () => app.showPane(pane.id),
    }, pane.title),
    root: h("div", {
      role: "tabpanel",
      id: `pane-${pane.id}`,
      "aria-labelledby": `tab-${pane.id}`,
      tabindex: -1,
    }),
    draw: /** @type {(() => void) | null} */ (null),
  }));
  let open = entries[0];

  /** @param {KeyboardEvent} event */
  function onkeydown(event) {
    const at = entries.indexOf(open);
    const to = { ArrowLeft: at - 1, ArrowRight: at + 1, Home: 0, End: -1 }[event.key];
    if (to === undefined || event.altKey) return;
    event.preventDefault();
    app.showPane(entries[(to + entries.length) % entries.length].pane.id);
    open.tab.focus();
  }

  return {
    list: h("div", { role: "tablist", "aria-label": "Views", onkeydown },
      entries.map(({ tab }) => tab)),
    panels: h("main", {}, entries.map(({ root }) => root)),
    current: () => open.pane.id,
    draw: () => open.draw?.(),

    /** @param {string} id An unknown one opens the first pane. */
    show(id) {
      const hadFocus = open.root.contains(document.activeElement);
      open = entries.find(({ pane }) => pane.id === id) ?? entries[0];
      for (const { tab, root } of entries) {
        set(tab, { "aria-selected": tab === open.tab, tabindex: tab === open.tab ? 0 : -1 });
        root.hidden = root !== open.root;
      }
      hideTooltip();
      if (hadFocus) open.root.focus({ preventScroll: true });
      open.draw = open.draw ?? open.pane.mount(open.root, app);
      open.draw();
    },
  };
}
