// The frames of the flame graph, with a cursor that the keys move.

import { fill, h, set } from "../dom.js";
import { hideTooltip, showTooltip } from "../tooltip.js";
import { layOut, neighbourOf, sumOver } from "./flame-layout.js";
import { fittedName, nodeLabel } from "./flame-words.js";

/** @typedef {import("./flame-layout.js").Box} Box */

/**
 * @typedef {object} Scene
 * @property {Float64Array} total by node
 * @property {number} top the node that is zoomed to
 * @property {import("./flame-colours.js").Colouring} colouring
 * @property {import("./flame-layout.js").Matches | null} matches
 */

/**
 * @typedef {object} Listeners
 * @property {(node: number) => void} zoom
 * @property {(node: number) => void} showSource
 * @property {(box: Box) => void} point the cursor is now there
 * @property {(box: Box) => import("../dom.js").Child} describe
 */

// In pixels.
const ROW = 20;
const NARROWEST = 3;
const LETTER = 6.6;
const NARROWEST_NAMED = 34;

/**
 * @param {import("../model/types.js").Model} model
 * @param {Listeners} listeners
 */
export function createGraph(model, { zoom, showSource, point, describe }) {
  const { tree } = model;
  /** @type {Box[]} */
  let boxes = [];
  /** @type {Box} */
  let cursor;

  /**
   * @param {Box} box
   * @param {number} index
   * @param {Scene} scene
   * @param {number} pixels of the whole graph
   */
  function frame({ nodes, merged, row, left, width }, index, { colouring, matches }, pixels) {
    const [node] = nodes;
    const label = merged ? `${nodes.length} more` : nodeLabel(model, node);
    const found = matches && (merged ? sumOver(matches.within, nodes) > 0 : matches.has(node));
    const colour = merged || !node ? "line" : colouring.variableOf(node);
    const room = width * pixels / LETTER - 1;
    const named = width * pixels >= NARROWEST_NAMED && !(merged && label.length > room);
    const classes = ["frame", merged && "merged", matches && (found ? "found" : "faded")];
    return h("div", {
      id: `frame-${index}`, class: classes.filter(Boolean).join(" "),
      role: "treeitem", "aria-level": row + 1, "aria-label": label,
      style: {
        left: `${100 * left}%`, width: `${100 * width}%`, top: `${row * ROW}px`,
        "--fill": `var(--${colour})`, "--ink": `var(--on-${colour}, black)`,
      },
    }, named && fittedName(label, room));
  }

  /** @param {Box} box */
  function moveTo(box) {
    cursor = box;
    element.querySelector(".cursor")?.classList.remove("cursor");
    const target = element.children[boxes.indexOf(box)];
    target.classList.add("cursor");
    set(element, { "aria-activedescendant": target.id });
    point(box);
    return target;
  }

  /**
   * Narrow frames get more room when their caller fills the width.
   * @param {Box} box
   */
  function open({ nodes: [node], merged }) {
    hideTooltip();
    const caller = tree.parent[node];
    zoom(merged && caller !== boxes[0].nodes[0] ? caller : node);
  }

  /** @param {Event} event */
  function boxUnder({ target }) {
    return boxes[[...element.children].indexOf(/** @type {Element} */ (target))];
  }

  /** @param {KeyboardEvent} event */
  function onkeydown(event) {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    const [top] = boxes[0].nodes;
    if (event.key.startsWith("Arrow")) {
      moveTo(neighbourOf(tree, boxes, cursor, event.key) ?? cursor)
        .scrollIntoView({ block: "nearest" });
    } else if (event.key === "Enter" || event.key === " ") open(cursor);
    else if (event.key === "Backspace") zoom(Math.max(0, tree.parent[top]));
    else if (event.key === "Home" || (event.key === "Escape" && top)) zoom(0);
    else if (event.key === "s" && !cursor.merged) showSource(cursor.nodes[0]);
    else return;
    event.preventDefault();
  }

  /** @type {HTMLElement} */
  const element = h("div", {
    class: "flame", role: "tree", tabindex: 0, "aria-label": "Flame graph", onkeydown,
    onclick: (event) => boxUnder(event) && open(boxUnder(event)),
    onmouseleave: hideTooltip,
    onmousemove(event) {
      const box = boxUnder(event);
      if (box) showTooltip(event, describe(box));
      else hideTooltip();
    },
  });

  return {
    element,
    /** @param {Scene} scene */
    draw(scene) {
      const pixels = Math.max(element.clientWidth, 100);
      const before = cursor?.nodes[0];
      boxes = layOut(tree, scene.total, scene.top, NARROWEST / pixels);
      set(element, { style: { height: `${(boxes[boxes.length - 1].row + 1) * ROW}px` } });
      fill(element, boxes.map((box, index) => frame(box, index, scene, pixels)));
      moveTo(boxes.find((box) => box.nodes[0] === before) ?? boxes[0]);
    },
  };
}
