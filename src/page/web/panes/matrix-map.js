// Draws the heat map: senders down, receivers across. One path holds all the cells of a colour.

import { svg } from "../dom.js";
import { STEPS, labelled } from "./matrix-scale.js";

/** @typedef {import("../model/types.js").Matrix["axis"]} Axis */

/**
 * @typedef {object} Heat
 * @property {Axis} axis
 * @property {number} columns one more than the axis has if there are other peers
 * @property {{row: number, column: number, value: number}[]} cells those above 0
 * @property {import("./matrix-scale.js").HeatScale} scale
 * @property {(value: number) => string} show
 * @property {(row: number) => boolean} isChosen
 */

// In pixels.
const LEFT = 70;
const TOP = 38;
const RIGHT = 20;
const LARGEST_MAP = 512;
const LARGEST_CELL = 96;
const SMALLEST_WITH_TEXT = 56;
const SMALLEST_HOST = 8;

/**
 * The entries at which a new host starts. Borders that would hide the cells are left out.
 * @param {Axis} axis
 * @param {number} side of a cell
 */
function hostBorders(axis, side) {
  const starts = [...axis.keys()].filter((at) => at && axis[at].host !== axis[at - 1].last_host);
  return (starts.length + 1) * SMALLEST_HOST <= axis.length * side ? starts : [];
}

/**
 * @param {Heat} heat
 * @param {number} side
 */
function labels({ axis, columns }, side) {
  /** @param {number} at */
  const middle = (at) => (at + 0.5) * side;
  const extent = axis.length * side;
  const other = columns > axis.length;
  const across = labelled(axis.length, extent / (10 + 8 * `${axis[axis.length - 1].first}`.length))
    .filter((at) => !other || middle(at) < middle(axis.length) - 34);
  return svg("g", { class: "labels" },
    svg("text", { x: extent / 2, y: -24 }, "to rank"),
    svg("text", { transform: `translate(${12 - LEFT} ${extent / 2}) rotate(-90)` }, "from rank"),
    across.map((at) => svg("text", { x: middle(at), y: -6 }, axis[at].first)),
    other && svg("text", { x: middle(axis.length), y: -6 }, "other"),
    labelled(axis.length, extent / 24).map((at) =>
      svg("text", { class: "down", x: -5, y: middle(at) + 4 }, axis[at].first)));
}

/**
 * @param {Heat} heat
 * @param {number} room the greatest width
 */
export function drawMap(heat, room) {
  const { axis, columns, cells, scale, show, isChosen } = heat;
  const fits = Math.min(room - LEFT - RIGHT, LARGEST_MAP) / columns;
  const side = Math.min(LARGEST_CELL, fits > 3 ? Math.floor(fits) : Math.max(fits, 1));
  const width = columns * side;
  const height = axis.length * side;
  const inner = side >= 12 ? side - 1 : side;

  const paths = Array.from({ length: STEPS }, () => "");
  for (const { row, column, value } of cells) {
    paths[scale.stepOf(value)] += `M${column * side} ${row * side}h${inner}v${inner}h${-inner}z`;
  }
  const borders = hostBorders(axis, side);
  const lines = borders.map((at) => `M0 ${at * side}H${width}M${at * side} 0V${height}`);
  const veils = [...axis.keys()].filter((row) => !isChosen(row))
    .map((row) => `M0 ${row * side}h${width}v${side}H0z`);
  const ground = svg("rect", { class: "ground", width, height });
  const cursor = svg("rect", { class: "cursor", width: side + 4, height: side + 4 });

  return {
    ground,
    hasBorders: borders.length > 0,
    element: svg("svg", { width: LEFT + width + RIGHT, height: TOP + height + 4 },
      svg("g", { transform: `translate(${LEFT} ${TOP})` }, ground,
        paths.map((d, step) => svg("path", { class: `heat-${step}`, d })),
        side >= SMALLEST_WITH_TEXT && cells.map(({ row, column, value }) => svg("text", {
          class: scale.stepOf(value) < STEPS / 2 ? "on-low" : "on-high",
          x: (column + 0.5) * side, y: (row + 0.5) * side + 4,
        }, show(value))),
        svg("path", { class: "veil", d: veils.join("") }),
        svg("path", { class: "borders", d: lines.join("") }),
        labels(heat, side), cursor)),
    /**
     * @param {number} row
     * @param {number} column
     */
    point(row, column) {
      cursor.setAttribute("transform", `translate(${column * side - 2} ${row * side - 2})`);
    },
  };
}
