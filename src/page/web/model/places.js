/* The tree of places: the job, its hosts, their ranks and their threads. */

/** @typedef {import("./types.js").Group} Group */
/** @typedef {import("./types.js").Model} Model */
/** @typedef {import("./types.js").PageData} PageData */
/** @typedef {import("./types.js").Place} Place */

/**
 * @param {string} noun
 * @param {{first: number, last: number}} span
 */
function spanLabel(noun, { first, last }) {
  return first === last ? `${noun} ${first}` : `${noun}s ${first}-${last}`;
}

/** @param {Group} group */
function groupLabel(group) {
  const label = spanLabel("rank", group);
  return group.ranks === group.last - group.first + 1 ? label : `${group.ranks} of ${label}`;
}

/** @param {Group} group */
function hostLabel({ host, last_host: last, hosts }) {
  if (hosts === 1) return host;
  return hosts === 2 && host !== last ? `${host}, ${last}` : `${host} and ${hosts - 1} more`;
}

/** @param {PageData} data */
export function laneLabels({ groups, lanes }) {
  const threaded = lanes.some((lane) => lane.last > 0);
  return lanes.map((lane) => {
    const ranks = groupLabel(groups[lane.group]);
    return threaded ? `${ranks}, ${spanLabel("thread", lane)}` : ranks;
  });
}

/** @param {PageData} data */
export function createPlaces({ groups, lanes }) {
  /** @type {Place[]} */
  const places = [];
  /** @type {(kind: Place["kind"], label: string, parent: number, group: number) => Place} */
  const add = (kind, label, parent, group) => {
    const id = places.length;
    places[parent]?.children.push(id);
    places.push({ id, kind, label, parent, children: [], lanes: [], ranks: 0, threads: 0, group });
    return places[id];
  };
  const job = add("job", "all ranks", -1, -1);
  /** @type {Map<string | number, Place>} */
  const hosts = new Map();
  groups.forEach((group, index) => {
    const key = group.hosts === 1 ? group.host : index;
    const host = hosts.get(key) ?? add("host", hostLabel(group), job.id, -1);
    hosts.set(key, host);
    const rank = add("rank", groupLabel(group), host.id, index);
    for (const place of [job, host, rank]) place.ranks += group.ranks;
    lanes.forEach((lane, number) => {
      if (lane.group !== index) return;
      const thread = add("thread", spanLabel("thread", lane), rank.id, index);
      thread.ranks = Math.min(group.ranks, lane.threads);
      for (const place of [job, host, rank, thread]) {
        place.lanes.push(number);
        place.threads += lane.threads;
      }
    });
  });
  return places;
}

/**
 * The lanes that have any of those ranks.
 * @param {Model} model
 * @param {number} first
 * @param {number} last
 */
export function lanesOfRanks({ data }, first, last) {
  return data.lanes.flatMap(({ group }, lane) =>
    data.groups[group].first <= last && first <= data.groups[group].last ? [lane] : [],
  );
}

/**
 * @param {Model} model
 * @param {import("./types.js").Selection} selection
 * @param {number} rank
 */
export function hasRank(model, { lanes }, rank) {
  return lanesOfRanks(model, rank, rank).some((lane) => !lanes || lanes.includes(lane));
}
