// Numbers and names for people. What was not measured is a dash, never 0.

/** @typedef {number | null | undefined} Measured */

export const UNKNOWN = "–";

/**
 * Three digits, or all those before the point.
 * @param {number} value
 */
function digits(value) {
  const size = Math.abs(value);
  return value.toFixed(size >= 99.95 ? 0 : size >= 9.995 ? 1 : 2);
}

/**
 * @param {number} value
 * @param {number} step
 * @param {string[]} units
 */
function scaled(value, step, units) {
  let unit = 0;
  for (; Math.abs(value) >= 999.5 && unit < units.length - 1; unit++) value /= step;
  return `${Number.isInteger(value) ? value : digits(value)}${units[unit]}`;
}

/**
 * "1.23 s", "45.6 ms", "789 µs".
 * @param {Measured} value
 */
export function seconds(value) {
  if (value == null) return UNKNOWN;
  if (value === 0) return "0 s";
  const size = Math.abs(value);
  if (size >= 0.9995) return `${digits(value)} s`;
  if (size >= 0.9995e-3) return `${digits(value * 1e3)} ms`;
  return size >= 0.9995e-6 ? `${digits(value * 1e6)} µs` : `${digits(value * 1e9)} ns`;
}

/**
 * "12.3%", of a share from 0 to 1.
 * @param {Measured} share
 * @param {number} [decimals]
 */
export function percent(share, decimals = 1) {
  return share == null || Number.isNaN(share) ? UNKNOWN : `${(100 * share).toFixed(decimals)}%`;
}

/**
 * "512 B", "1.50 MiB".
 * @param {Measured} value
 */
export function bytes(value) {
  return value == null
    ? UNKNOWN
    : scaled(value, 1024, [" B", " KiB", " MiB", " GiB", " TiB", " PiB"]);
}

/**
 * "12,345", and from a million "1.23M".
 * @param {Measured} value
 */
export function count(value) {
  if (value == null) return UNKNOWN;
  if (Math.abs(value) < 1e6) return Math.round(value).toLocaleString("en-US");
  return scaled(value, 1000, ["", "k", "M", "G", "T", "P"]);
}

/**
 * A ratio or a rate: "0.0123", "1.23", "123".
 * @param {Measured} value
 */
export function number(value) {
  if (value == null) return UNKNOWN;
  if (value === 0 || Math.abs(value) >= 1000) return count(value);
  return Math.abs(value) < 1 ? value.toPrecision(3) : digits(value);
}

/**
 * "1 rank", "32,768 ranks".
 * @param {number} amount
 * @param {string} noun
 */
export function plural(amount, noun) {
  return `${count(amount)} ${noun}${amount === 1 ? "" : "s"}`;
}

/** @param {string} path */
export function baseName(path) {
  return path.slice(path.lastIndexOf("/") + 1);
}

/**
 * "solver.f90:32".
 * @param {string} file
 * @param {Measured} line
 */
export function fileLine(file, line) {
  return `${baseName(file)}:${line || "?"}`;
}

/**
 * A name that is too long loses the scopes of its template arguments, then those arguments, the
 * innermost first, and then its outer scopes.
 * @param {string} name
 * @param {number} [room] in characters
 */
export function shortName(name, room = 64) {
  if (name.length <= room) return name;
  let short = name.replace(/([<,] ?)(?:\w+::)+/g, "$1").replace(/> (?=>)/g, ">");
  while (short.length > room) {
    const next = short.replace(/(?<!operator<?)<[^<>]*>/g, "\0");
    if (next === short) break;
    short = next;
  }
  short = short.replace(/\0/g, "<…>");
  while (short.length > room) {
    const next = short.replace(/^(?:…::)?\w+(?:<…>)?::(?=.*::)/, "…::");
    if (next === short) break;
    short = next;
  }
  return short.length > room ? `…${short.slice(1 - room)}` : short;
}

/**
 * "0,4-7", of numbers in rising order.
 * @param {number[]} numbers
 */
export function rangeList(numbers) {
  const runs = [];
  for (let first = 0, last = 0; first < numbers.length; first = ++last) {
    while (numbers[last + 1] === numbers[last] + 1) last++;
    runs.push(first === last ? `${numbers[first]}` : `${numbers[first]}-${numbers[last]}`);
  }
  return runs.join(",");
}
