// Numbers, times and names as the page spells them. Times are UTC, so that all readers see the same.

const numberFormat = new Intl.NumberFormat("en-US", { maximumFractionDigits: 1 });
const monthNames = "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec".split(" ");

/** @param {number} number */
export function figure(number) {
  return numberFormat.format(number);
}

/** @param {number} count @param {string} noun */
export function counted(count, noun) {
  return `${figure(count)} ${noun}${count === 1 ? "" : "s"}`;
}

/** @param {string | number} time */
export function dayOf(time) {
  const date = new Date(time);
  return `${date.getUTCDate()} ${monthNames[date.getUTCMonth()]}`;
}

/** @param {string | number} time */
export function clockOf(time) {
  return new Date(time).toISOString().slice(-13, -8);
}

/** @param {string | number | null | undefined} time */
export function moment(time) {
  return time ? `${dayOf(time)} ${clockOf(time)}` : "";
}

/** @param {number} seconds */
export function duration(seconds) {
  if (seconds < 120) return `${figure(seconds)} s`;
  if (seconds < 3600) return `${figure(seconds / 60)} min`;
  return seconds < 86400 ? `${figure(seconds / 3600)} h` : counted(seconds / 86400, "day");
}

/** @param {number} bytes */
export function gibibytes(bytes) {
  return `${figure(bytes / 2 ** 30)} GiB`;
}

/** @param {Pod} pod */
export function podName(pod) {
  return `${pod.namespace}/${pod.name}`;
}

/** A pod without a controller is a workload of its own. @param {Pod} pod */
export function workloadName(pod) {
  return `${pod.namespace}/${pod.workload?.name ?? pod.name} (${pod.workload?.kind ?? "Pod"})`;
}

/** Spells out controls, and marks that would reverse the text around them. @param {string} text */
export function printable(text) {
  return text.replace(
    /[\p{Cc}\p{Bidi_Control}\u2028\u2029]/gu,
    (mark) => `\\u${mark.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
}

/** Without its domain, unless the name is an address. @param {string} name */
export function hostName(name) {
  return /^[\d.]+$/.test(name) ? name : name.split(".")[0];
}

/**
 * Drops the domain and the leading words that long names share, so that what differs fits on a tile.
 * @param {string[]} names
 */
export function shortNames(names) {
  const hosts = names.map(hostName);
  const kept = new Set(hosts).size === names.length ? hosts : names;
  if (kept.every((name) => name.length <= 11)) return kept;
  let shared = kept[0].length - 1;
  for (const name of kept) while (shared > 0 && !name.startsWith(kept[0].slice(0, shared))) shared--;
  const cut = kept[0].slice(0, shared).lastIndexOf("-") + 1;
  return kept.map((name) => (name.length - cut > 11 ? `…${name.slice(-10)}` : name.slice(cut)));
}
