// Who sends how much to whom, with a read-out of the cell under the mouse or the keys' cursor.

import { fill, h, set } from "../dom.js";
import { bytes, count, percent, plural } from "../format.js";
import { lanesOfRanks, matrix } from "../model/index.js";
import { card, empty, wholeRun } from "../widgets.js";
import { drawMap } from "./matrix-map.js";
import { heatScale } from "./matrix-scale.js";

/** @typedef {import("../model/types.js").Row} Row */
/** @typedef {import("./matrix-map.js").Axis} Axis */

/**
 * One-sided calls count too, as in the shares of --mpi-matrix.
 * @type {{label: string, of: (cell: Row) => number, show: (value: number) => string}[]}
 */
const MEASURES = [
  { label: "Bytes", of: (cell) => cell.bytes + cell.put_bytes + cell.get_bytes, show: bytes },
  { label: "Messages", of: (cell) => cell.messages + cell.puts + cell.gets, show: count },
];

/** @type {Record<string, [number, number]>} rows and columns */
const MOVES = {
  ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1],
  PageUp: [-16, 0], PageDown: [16, 0], Home: [0, -Infinity], End: [0, Infinity],
};

/** @param {Axis[number] | undefined} entry */
function rankWords(entry) {
  if (!entry) return "other peers";
  return entry.first === entry.last ? `rank ${entry.first}` : `ranks ${entry.first}-${entry.last}`;
}

/** @param {Axis[number] | undefined} entry */
function hostWords(entry) {
  const hosts = new Set([entry?.host, entry?.last_host].map((host) => host ?? "unknown"));
  return [...hosts].join(" … ");
}

/** @param {Row | undefined} cell */
function trafficWords(cell) {
  return !cell ? "nothing" : [
    cell.messages && `${bytes(cell.bytes)} in ${plural(cell.messages, "message")} ` +
      `of ${bytes(Math.round(cell.bytes / cell.messages))} on average`,
    cell.puts && `${bytes(cell.put_bytes)} in ${plural(cell.puts, "put")}`,
    cell.gets && `${bytes(cell.get_bytes)} fetched in ${plural(cell.gets, "get")}`,
  ].filter(Boolean).join("; ");
}

/**
 * @param {Row[]} totals
 * @param {typeof MEASURES[number]} measure
 */
function totalWords(totals, { of, show }) {
  const whole = totals.reduce((sum, row) => sum + of(row), 0);
  return totals.map((row) => {
    const where = row.same_node === null ? "To unknown nodes"
      : row.same_node ? "Within a node" : "Between nodes";
    return `${where}: ${show(of(row))} (${percent(of(row) / whole)}).`;
  }).join(" ");
}

/**
 * @param {import("./matrix-scale.js").HeatScale} scale
 * @param {(value: number) => string} show
 */
function legendOf({ edges }, show) {
  const steps = edges.slice(1).map((edge, step) => h("span", {
    class: `heat-${step}`, title: `${show(edges[step])} to ${show(edge)}`,
  }));
  const marks = edges.filter((_, step) => step % 2 === 0);
  return [
    h("div", { class: "steps" }, steps),
    h("div", { class: "marks" }, marks.map((edge) => h("span", {}, show(Math.round(edge))))),
  ];
}

/** @param {import("../app.js").App} app */
export function createMatrix(app) {
  const { axis, cells, totals, if_empty } = matrix(app.model);
  if (!cells.length) {
    const why = if_empty ?? "No point-to-point or one-sided message was counted.";
    return { element: card("Who sends to whom", empty(why)), draw() {} };
  }
  const placed = cells.map((cell) => ({ cell, row: cell.from, column: cell.to ?? axis.length }));
  const columns = axis.length + Number(cells.some((cell) => cell.to === null));
  const byPosition = new Map(placed.map(({ cell, row, column }) => [row * columns + column, cell]));
  const senders = axis.map(({ first, last }) => lanesOfRanks(app.model, first, last));
  let [measure] = MEASURES;
  let cursor = placed.reduce((a, b) => (measure.of(b.cell) > measure.of(a.cell) ? b : a));
  /** @type {ReturnType<typeof drawMap>} */
  let map;

  /**
   * @param {number} row
   * @param {number} column
   */
  function point(row, column) {
    cursor = {
      ...cursor,
      row: Math.max(0, Math.min(axis.length - 1, row)),
      column: Math.max(0, Math.min(columns - 1, column)),
    };
    map.point(cursor.row, cursor.column);
    const [from, to] = [axis[cursor.row], axis[cursor.column]];
    fill(readout,
      h("b", {}, `From ${rankWords(from)} to ${rankWords(to)}`),
      h("div", {}, trafficWords(byPosition.get(cursor.row * columns + cursor.column))),
      h("span", { class: "muted" }, `Nodes: ${hostWords(from)} to ${hostWords(to)}`));
  }

  /** @param {MouseEvent} event */
  function follow({ clientX, clientY }) {
    const { left, top, width, height } = map.ground.getBoundingClientRect();
    const [x, y] = [(clientX - left) / width, (clientY - top) / height];
    const inside = x >= 0 && x < 1 && y >= 0 && y < 1;
    if (inside) point(Math.floor(y * axis.length), Math.floor(x * columns));
    return inside;
  }

  function chooseSender() {
    const lanes = senders[cursor.row];
    const again = String(lanes) === String(app.selection.lanes);
    if (lanes.length) app.select({ lanes: again ? null : lanes });
  }

  /** @param {KeyboardEvent} event */
  function onkeydown(event) {
    const move = event.altKey ? undefined : MOVES[event.key];
    const stride = event.shiftKey ? 8 : 1;
    if (move) point(cursor.row + stride * move[0], cursor.column + stride * move[1]);
    else if (event.key === "Enter" || event.key === " ") chooseSender();
    else return;
    event.preventDefault();
  }

  function draw() {
    const { lanes } = app.selection;
    const heated = placed.map(({ cell, row, column }) => ({ row, column, value: measure.of(cell) }))
      .filter(({ value }) => value > 0);
    const scale = heatScale(heated.map(({ value }) => value));
    map = drawMap({
      axis, columns, cells: heated, scale, show: measure.show,
      isChosen: (row) => !lanes || senders[row].some((lane) => lanes.includes(lane)),
    }, frame.clientWidth);
    fill(frame, map.element);
    point(cursor.row, cursor.column);
    buttons.forEach((button, at) => set(button, { "aria-pressed": MEASURES[at] === measure }));
    fill(badge, wholeRun(app));
    fill(legend, heated.length > 0 && legendOf(scale, measure.show));
    fill(sums, totalWords(totals, measure));
    const block = Math.max(...axis.map(({ first, last }) => last - first + 1));
    fill(note,
      `The scale is ${scale.logarithmic ? "logarithmic" : "linear"}, and empty cells are 0. `,
      block > 1 && `A cell is the sum over blocks of up to ${count(block)} ranks. `,
      map.hasBorders && "Lines part the nodes. ",
      lanes && "Senders that are not chosen are faded. ",
      "Collectives are not here. Arrows move the cursor; a click or Enter chooses the sender.");
  }

  const buttons = MEASURES.map((choice) => h("button", {
    onclick() {
      measure = choice;
      draw();
    },
  }, choice.label));
  const frame = h("div", {
    class: "matrix", tabindex: 0, role: "application", "aria-label": "Communication matrix",
    onkeydown, onmousemove: follow, onclick: (event) => follow(event) && chooseSender(),
  });
  const badge = h("span");
  const sums = h("p", { class: "matrix-sums" });
  const legend = h("div", { class: "matrix-legend" });
  const readout = h("div", { class: "matrix-readout", role: "status" });
  const note = h("p", { class: "note" });
  return {
    element: card(["Who sends to whom", badge], h("div", { class: "toolbar" }, buttons, legend),
      readout, frame, sums, note),
    draw,
  };
}
