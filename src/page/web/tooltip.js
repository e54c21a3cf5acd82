// The one tooltip. Screen readers hear it, so it also serves a cursor that the keys move.

import { fill, h, set } from "./dom.js";

const GAP = 14;
const tip = h("div", { class: "tooltip", role: "status", hidden: true });

/**
 * @param {{clientX: number, clientY: number}} at a mouse event, or a point of the window
 * @param {...import("./dom.js").Child} content
 */
export function showTooltip({ clientX, clientY }, ...content) {
  if (!tip.isConnected) document.body.append(tip);
  fill(tip, ...content);
  set(tip, { hidden: false, style: { left: "0", top: "0" } });
  const { clientWidth, clientHeight } = document.documentElement;
  const left = Math.min(clientX + GAP, clientWidth - tip.offsetWidth - 4);
  const fitsBelow = clientY + GAP + tip.offsetHeight < clientHeight;
  const top = fitsBelow ? clientY + GAP : clientY - GAP - tip.offsetHeight;
  set(tip, { style: { left: `${Math.max(0, left)}px`, top: `${Math.max(0, top)}px` } });
}

export function hideTooltip() {
  tip.hidden = true;
}
