/* The communication matrix and the roofline, which are of the whole page. */

/** @typedef {import("./types.js").Model} Model */

/** @param {Model} model */
export function matrix({ data }) {
  const cells = data.matrix.cells.map(([from, to, ...flows]) => ({
    from,
    to: to < 0 ? null : to,
    messages: flows[0] ?? 0,
    bytes: flows[1] ?? 0,
    puts: flows[2] ?? 0,
    put_bytes: flows[3] ?? 0,
    gets: flows[4] ?? 0,
    get_bytes: flows[5] ?? 0,
  }));
  return { ...data.matrix, cells };
}

/**
 * The functions that have enough samples of both events. No roofs: a run does not measure those.
 * @param {Model} model
 * @returns {{points: import("./types.js").RooflinePoint[], reason: string | null}}
 */
export function roofline({ data }) {
  const points = data.tables.functions.rows
    .filter((row) => row.module && row.derived.gflops > 0 && row.derived.arithmetic_intensity > 0)
    .map((row) => ({
      function: row.label,
      module: row.module,
      self_s: row.self_s,
      share: row.share,
      gflops: row.derived.gflops,
      gflops_error: row.derived_error.gflops,
      intensity: row.derived.arithmetic_intensity,
      intensity_error: row.derived_error.arithmetic_intensity,
    }));
  if (points.length) return { points, reason: null };
  const intensity = data.tables.counters.rows.find((row) => row.event === "arithmetic_intensity");
  let reason = "No function has enough samples of both flops and memory-bytes.";
  if (!intensity) reason = "For a roofline, record with prof-run -e flops,memory-bytes.";
  else if (intensity.total === null) reason = `FLOP/byte is not known: ${intensity.problem}.`;
  return { points, reason };
}
