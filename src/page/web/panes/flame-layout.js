// Where the frames of a flame graph go, and what a search finds. Nothing here draws.

/** @typedef {import("../model/types.js").Tree} Tree */

/**
 * @typedef {object} Box
 * @property {number[]} nodes one, or the callees of one frame that are each too narrow to see
 * @property {boolean} merged it is the latter
 * @property {number} row 0 for the frame that is zoomed to
 * @property {number} left as a part of the graph's width
 * @property {number} width
 */

/** More would slow every zoom, and could not be told apart. */
const MOST_BOXES = 3000;
/** Deeper frames share a box, as narrow ones do, until a zoom brings them up. */
const MOST_ROWS = 500;

/**
 * The callees that have any of the metric, the largest first.
 * @param {Tree} tree
 * @param {Float64Array} total by node
 * @param {number} node
 */
export function calleesOf(tree, total, node) {
  return tree.children[node].filter((child) => total[child] > 0)
    .sort((a, b) => total[b] - total[a]);
}

/**
 * From the root down to the node itself.
 * @param {Tree} tree
 * @param {number} node
 */
export function pathTo(tree, node) {
  const path = [];
  for (let at = node; at >= 0; at = tree.parent[at]) path.push(at);
  return path.reverse();
}

/**
 * Row by row, and from left to right. What is left free under a frame is its own time.
 * @param {Tree} tree
 * @param {Float64Array} total by node
 * @param {number} top the node that fills the width
 * @param {number} least the narrowest frame, as a part of the width
 * @returns {Box[]}
 */
export function layOut(tree, total, top, least) {
  const boxes = [{ nodes: [top], merged: false, row: 0, left: 0, width: 1 }];
  for (const box of boxes) {
    if (box.merged) continue;
    if (boxes.length > MOST_BOXES) return layOut(tree, total, top, 2 * least);
    const callees = calleesOf(tree, total, box.nodes[0]);
    const row = box.row + 1;
    let left = box.left;
    for (const [index, node] of callees.entries()) {
      const merged = total[node] / total[top] < least || row >= MOST_ROWS;
      const nodes = merged ? callees.slice(index) : [node];
      const width = sumOver(total, nodes) / total[top];
      if (width >= least / 4) boxes.push({ nodes, merged, row, left, width });
      if (merged) break;
      left += width;
    }
  }
  return boxes;
}

/**
 * @param {Float64Array} values
 * @param {number[]} nodes
 */
export function sumOver(values, nodes) {
  return nodes.reduce((sum, node) => sum + values[node], 0);
}

/**
 * @typedef {object} Matches
 * @property {(node: number) => boolean} has
 * @property {Float64Array} within by node: how much of its total is in or under a match
 * @property {number[]} outermost the matches that no other one calls, the largest first
 */

/**
 * A match under another one adds nothing, so recursion counts once.
 * @param {Tree} tree
 * @param {Float64Array} total by node
 * @param {boolean[]} wanted by function
 * @returns {Matches}
 */
export function findMatches(tree, total, wanted) {
  /** @param {number} node */
  const has = (node) => node > 0 && wanted[tree.func[node]];
  const covered = new Uint8Array(total.length);
  const outermost = [];
  for (let node = 1; node < total.length; node++) {
    const above = covered[tree.parent[node]];
    covered[node] = above || Number(has(node));
    if (covered[node] && !above && total[node] > 0) outermost.push(node);
  }
  const within = new Float64Array(total.length);
  for (let node = total.length - 1; node > 0; node--) {
    if (has(node)) within[node] = total[node];
    within[tree.parent[node]] += within[node];
  }
  return { has, within, outermost: outermost.sort((a, b) => total[b] - total[a]) };
}

/**
 * Where an arrow key leads: to the caller, to the largest callee, or along the row.
 * @param {Tree} tree
 * @param {Box[]} boxes
 * @param {Box} from
 * @param {string} key
 * @returns {Box | undefined}
 */
export function neighbourOf(tree, boxes, from, key) {
  const [node] = from.nodes;
  if (key === "ArrowUp") return boxes.find((box) => box.nodes[0] === tree.parent[node]);
  if (key === "ArrowDown") return boxes.find((box) => tree.parent[box.nodes[0]] === node);
  const next = boxes[boxes.indexOf(from) + (key === "ArrowLeft" ? -1 : 1)];
  return next?.row === from.row ? next : undefined;
}
