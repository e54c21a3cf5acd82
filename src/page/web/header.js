// What ran, in two lines.

import { h } from "./dom.js";
import { bytes, count, plural, seconds } from "./format.js";

/** @typedef {import("./model/types.js").PageData} PageData */

/** @param {PageData} data */
function describe({ run, lanes, groups }) {
  const threads = lanes.reduce((sum, lane) => sum + lane.threads, 0);
  const memory = Math.max(...groups.map((group) => group.max_rss_bytes ?? 0));
  const hosts = run.host_count === 1 ? run.hosts[0] : `${count(run.host_count)} hosts`;
  const even = (1 + Math.max(...lanes.map((lane) => lane.last))) * run.ranks === threads;
  const layout = even
    ? `× ${plural(threads / run.ranks, "thread")}`
    : `with ${plural(threads, "thread")} in all`;
  return [
    seconds(run.wall_s),
    `${plural(run.ranks, "rank")} ${layout} on ${hosts}`,
    memory > 0 && `up to ${bytes(memory)} a rank`,
    run.started?.slice(0, "2000-01-01T00:00".length).replace("T", " "),
  ].filter(Boolean).join(" · ");
}

/**
 * @param {PageData} data
 * @param {() => void} toggleTheme
 * @param {() => void} toggleKeys
 */
export function createHeader(data, toggleTheme, toggleKeys) {
  const { command, label, region, paused_s: paused, ranks } = data.run;
  document.title = `${region === null ? "" : `${region} in `}${label ?? command} – rankprof`;
  return h("header", {},
    h("div", { class: "what" },
      h("h1", { title: command }, label && h("span", { class: "label" }, label), command),
      h("p", { class: "muted" }, describe(data),
        data.quality.partial && h("span", { class: "badge" }, "partial profile"),
        data.filter && h("span", { class: "badge" }, `only ${data.filter}`),
        region !== null && h("span", { class: "badge region" }, `only the region “${region}”`),
        paused > 0 && h("span", { class: "badge" },
          `${seconds(paused)}${ranks > 1 ? " a rank" : ""} paused and left out`))),
    h("span", { class: "muted" }, "rankprof"),
    h("button", { onclick: toggleKeys, "aria-controls": "keys" }, "Keys"),
    h("button", { onclick: toggleTheme }, "Light / dark"));
}
