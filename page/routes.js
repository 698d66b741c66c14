// The moves of the selection on the map: marks on the tiles, lines between them, and the same in words.
import { button, element, fill } from "./elements.js";
import { groupBy, ranked } from "./groups.js";
import { select, targetOf } from "./selection.js";
import { describeLoad } from "./tiles.js";
import { counted, figure } from "./words.js";

const svgSpace = "http://www.w3.org/2000/svg";
const routesDrawn = 40;
const routeRise = 16;
const routesListed = 6;

/** @typedef {Record<Side, Map<string, import("./tiles.js").Tile>>} TilesBySide */

/** @param {Move[]} moves */
function routesOf(moves) {
  return ranked(moves, (move) => `${move.node} → ${targetOf(move) ?? "not known"}`);
}

/** @param {TilesBySide} tiles @param {Choice} choice @param {Move[]} moves @returns {HTMLElement[]} */
export function markTiles(tiles, choice, moves) {
  const ends = {
    before: groupBy(moves, (move) => move.node),
    after: groupBy(moves, (move) => targetOf(move) ?? ""),
  };
  const marked = [];
  for (const side of /** @type {Side[]} */ (["before", "after"])) {
    for (const [name, group] of ends[side]) {
      const box = tiles[side].get(name)?.box;
      if (!box) continue;
      box.dataset.moves = `${side === "before" ? "−" : "+"}${figure(group.length)}`;
      marked.push(box);
    }
    const own = choice.type === "node" && tiles[side].get(choice.name)?.box;
    if (!own) continue;
    own.setAttribute("aria-current", "true");
    marked.push(own);
  }
  return marked;
}

/** @param {HTMLElement} box */
export function unmarkTile(box) {
  box.removeAttribute("data-moves");
  box.removeAttribute("aria-current");
}

export function makeOverlay() {
  const overlay = document.createElementNS(svgSpace, "svg");
  overlay.setAttribute("aria-hidden", "true");
  return overlay;
}

/** @param {SVGElement} overlay @param {TilesBySide} tiles @param {Move[]} moves */
export function drawRoutes(overlay, tiles, moves) {
  const paths = routesOf(moves)
    .slice(0, routesDrawn)
    .map(([, [move]]) => {
      const origin = overlay.getBoundingClientRect();
      const from = tiles.before.get(move.node)?.box.getBoundingClientRect();
      const to = tiles.after.get(targetOf(move) ?? "")?.box.getBoundingClientRect();
      if (!from || !to) return null;
      const [x1, y1] = [from.left + from.width / 2 - origin.left, from.top - origin.top];
      const [x2, y2] = [to.left + to.width / 2 - origin.left, to.top - origin.top];
      const path = document.createElementNS(svgSpace, "path");
      const arc = `M${x1} ${y1}C${x1} ${y1 - routeRise} ${x2} ${y2 - routeRise} ${x2} ${y2}`;
      path.setAttribute("d", `${arc}m-2 0a2 2 0 0 0 4 0a2 2 0 0 0 -4 0`);
      return path;
    });
  fill(overlay, paths);
}

/** @param {Choice} choice @param {ClusterNode | undefined} node @param {Move[]} moves */
export function describeRoutes(choice, node, moves) {
  const routes = routesOf(moves);
  const items = routes
    .slice(0, routesListed)
    .map(([route, group]) =>
      element(
        "li",
        {},
        `${route} `,
        element("span", { class: "count" }, `(${counted(group.length, "pod")})`),
      ),
    );
  if (routes.length > routesListed) {
    items.push(
      element("li", { class: "count" }, `and ${counted(routes.length - routesListed, "more route")}`),
    );
  }
  return [
    button("Clear", () => select(null)),
    element("h3", {}, `${choice.name}: ${moves.length > 0 ? counted(moves.length, "move") : "no moves"}`),
    node &&
      element("p", {}, `Before: ${describeLoad(node, "before")}. After: ${describeLoad(node, "after")}.`),
    element("ul", {}, items),
  ];
}
