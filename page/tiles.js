// The nodes of one side of the map, each as a tile that is filled by what its pods request.
import { element, fill } from "./elements.js";
import { nodeChoice, toggleSelection } from "./selection.js";
import { counted } from "./words.js";

/** @typedef {{node: ClusterNode, side: Side, box: HTMLElement, amount?: HTMLElement}} Tile */

/** @param {ClusterNode} node @param {Side} side @param {Resource} resource */
export function shareOf(node, side, resource) {
  const room = node.allocatable[resource];
  return room > 0 ? (node[side]?.[resource] ?? 0) / room : 0;
}

/** @param {ClusterNode} node @param {Side} side */
export function describeLoad(node, side) {
  const load = node[side];
  if (!load) return "not there";
  const [cpu, memory] = [shareOf(node, side, "cpu"), shareOf(node, side, "memory")];
  const shares = `CPU ${Math.round(100 * cpu)}%, memory ${Math.round(100 * memory)}%`;
  return `${counted(load.pods, "pod")}, ${shares}${load.cordoned ? ", cordoned" : ""}`;
}

/** @param {ClusterNode} node @param {Side} side @param {string} [label] @returns {Tile} */
export function makeTile(node, side, label) {
  const state = node[side] ? (node[side].cordoned ? "cordoned" : "") : "absent";
  const title = `${node.name}, ${side}: ${describeLoad(node, side)}`;
  const amount = label ? element("span", { class: "amount" }) : undefined;
  const box = element(
    "div",
    { class: `tile ${state}`, role: "button", tabindex: "-1", title },
    label && element("span", { class: "name" }, label),
    amount,
  );
  if (label) box.ariaLabel = box.title;
  return { node, side, box, amount };
}

/** @param {Tile} tile @param {Resource} resource */
export function fillTile({ node, side, box, amount }, resource) {
  const share = shareOf(node, side, resource);
  box.style.setProperty("--share", `${Math.ceil(100 * Math.min(share, 1))}%`);
  if (amount) fill(amount, node[side] ? `${Math.round(100 * share)}%` : "–");
}

/** The nearest tile of the line below, or with -1 above. @param {Tile[]} tiles @param {number} from @param {number} way */
function acrossLines(tiles, from, way) {
  const start = tiles[from].box.getBoundingClientRect();
  let [best, gap, line] = [from, Infinity, start.top];
  for (let index = from + way; tiles[index]; index += way) {
    const { top, left } = tiles[index].box.getBoundingClientRect();
    if (top === start.top) continue;
    if (best !== from && top !== line) break;
    line = top;
    if (Math.abs(left - start.left) < gap) [best, gap] = [index, Math.abs(left - start.left)];
  }
  return best;
}

/** Makes the tiles one stop for Tab, with arrow keys among them. @param {HTMLElement} map @param {Tile[]} tiles */
export function wireTiles(map, tiles) {
  let current = 0;
  tiles[0].box.tabIndex = 0;
  const indexOf = (/** @type {Event} */ { target }) => tiles.findIndex(({ box }) => box === target);
  /** @param {number} index */
  function moveTo(index) {
    tiles[current].box.tabIndex = -1;
    current = Math.max(0, Math.min(index, tiles.length - 1));
    tiles[current].box.tabIndex = 0;
    tiles[current].box.focus();
  }
  const choose = () => toggleSelection(nodeChoice(tiles[current].node.name));
  const keys = new Map([
    ["ArrowLeft", () => moveTo(current - 1)],
    ["ArrowRight", () => moveTo(current + 1)],
    ["ArrowUp", () => moveTo(acrossLines(tiles, current, -1))],
    ["ArrowDown", () => moveTo(acrossLines(tiles, current, 1))],
    ["Home", () => moveTo(0)],
    ["End", () => moveTo(tiles.length)],
    ["Enter", choose],
    [" ", choose],
  ]);
  map.addEventListener("keydown", (event) => {
    const act = keys.get(event.key);
    if (!act || event.altKey || event.metaKey || indexOf(event) < 0) return;
    event.preventDefault();
    current = indexOf(event);
    act();
  });
  map.addEventListener("click", (event) => {
    if (indexOf(event) < 0) return;
    moveTo(indexOf(event));
    choose();
  });
}
