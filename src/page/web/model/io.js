/* How far the time in file I/O is known apart from the other kinds. */
import { PARTS, sum, visitCells } from "./values.js";

/** @typedef {import("./types.js").PageData} PageData */

const NOTABLE_SHARE = 0.01;

/** @param {PageData} data */
export function timesIo({ lanes }) {
  return lanes.some((lane) => lane.parts.io !== null);
}

/**
 * The probe's clock times I/O, but only stacks say when and where. Time in the kernel has none
 * where the system forbids its samples.
 * @param {PageData} data
 */
function stacksMissIo({ lanes, cells, paths, run }) {
  const timed = sum(lanes.map((lane) => lane.parts.io ?? 0));
  let [seen, pathless] = [0, 0];
  visitCells(cells, (bucket, path, value) => {
    const id = PARTS[bucket]?.id;
    if (id === "io") seen += value;
    if ((id === "kernel" || id === "blocked") && paths.pathless.includes(path)) pathless += value;
  });
  return timed > NOTABLE_SHARE * run.thread_s && seen < timed / 2 && pathless > (timed - seen) / 2;
}

/** @param {PageData} data */
export function describeIoGap(data) {
  if (timesIo(data)) {
    return stacksMissIo(data)
      ? "Most I/O has no samples, so over time and by call path it lies in kernel and blocked."
      : null;
  }
  if (!data.tables.io.sections.length) {
    return "I/O was not measured, and lies in kernel and blocked; prof-run --io sets it apart.";
  }
  return data.tables.io.sections[0].rows.length
    ? "On a page made with --time, I/O is not set apart, and lies in kernel and blocked."
    : "I/O was not measured, and lies in kernel and blocked; a warning says why.";
}
