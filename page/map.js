// The nodes by zone, before and after.
import { button, element, fill, menu, note, section } from "./elements.js";
import { distinct, groupBy } from "./groups.js";
import { describeRoutes, drawRoutes, makeOverlay, markTiles, unmarkTile } from "./routes.js";
import { concerns, followSelection, select } from "./selection.js";
import { fillTile, makeTile, shareOf, wireTiles } from "./tiles.js";
import { counted, shortNames, workloadName } from "./words.js";

const mostNamedTiles = 60;
const mostMediumTiles = 600;
/** @type {Side[]} */
const sides = ["before", "after"];

/** @param {import("./tiles.js").Tile[]} tiles */
function resourceSwitch(tiles) {
  /** @type {[Resource, string][]} */
  const resources = [
    ["cpu", "CPU"],
    ["memory", "Memory"],
  ];
  const buttons = resources.map(([resource, title]) => button(title, () => show(resource)));
  /** @param {Resource} shown */
  function show(shown) {
    for (const [index, [resource]] of resources.entries()) {
      buttons[index].setAttribute("aria-pressed", String(resource === shown));
    }
    for (const tile of tiles) fillTile(tile, shown);
  }
  show("cpu");
  return element("div", { class: "switch", role: "group", "aria-label": "Fill by" }, buttons);
}

/** @param {Move[]} moves */
function workloadMenu(moves) {
  const names = distinct(moves, workloadName);
  const control = menu("Show the moves of a workload", ["Moves of a workload…", ...names]);
  control.addEventListener("input", () => {
    const name = names[control.selectedIndex - 1];
    select(name ? { type: "workload", name } : null);
  });
  followSelection((choice) => {
    control.selectedIndex = choice?.type === "workload" ? names.indexOf(choice.name) + 1 : 0;
  });
  return control;
}

/** @param {ClusterNode[]} nodes */
function legend(nodes) {
  const states = [
    nodes.some((node) => node.before?.cordoned || node.after?.cordoned) && ["cordoned", "Cordoned"],
    nodes.some((node) => !node.before || !node.after) && ["absent", "Not there"],
  ];
  return states.map(
    (state) => state && element("span", { class: "key" }, element("span", { class: state[0] }), state[1]),
  );
}

/** @param {Findings} report @param {ClusterNode[]} nodes */
function mapNote(report, nodes) {
  const lost = nodes.reduce((sum, { before, after }) => sum + (before?.pods ?? 0) - (after?.pods ?? 0), 0);
  const unplaced = report.until ? 0 : lost;
  return note(
    [
      "Each tile is a node, filled by what its pods request. Select one to see its moves.",
      unplaced > 0
        ? `No node is forecast for ${counted(unplaced, "replacement")}, which “after” leaves out.`
        : "",
      report.namespace ? "The nodes count the pods and moves of every namespace." : "",
    ].join(" "),
  );
}

/**
 * @param {ClusterNode[]} nodes @param {Map<string, ClusterNode[]>} zones
 * @param {import("./routes.js").TilesBySide} tiles is filled in
 */
function zoneRows(nodes, zones, tiles) {
  const short = nodes.length <= mostNamedTiles ? shortNames(nodes.map(({ name }) => name)) : [];
  const labels = new Map(short.map((label, index) => [nodes[index].name, label]));
  return [...zones.keys()].sort().map((zone) => {
    const members = zones.get(zone) ?? [];
    if (labels.size === 0)
      members.sort((one, other) => shareOf(other, "before", "cpu") - shareOf(one, "before", "cpu"));
    const panels = sides.map((side) => {
      const made = members.map((node) => makeTile(node, side, labels.get(node.name)));
      for (const tile of made) tiles[side].set(tile.node.name, tile);
      const boxes = made.map(({ box }) => box);
      return element("div", { class: `tiles ${side}` }, boxes);
    });
    const count = element("span", { class: "count" }, counted(members.length, "node"));
    return element("div", { class: "zone" }, element("h3", {}, `${zone || "No zone"} `, count), panels);
  });
}

/** @param {Findings} report @param {Move[]} moves */
export function mapSection(report, moves) {
  const nodes = report.nodes ?? [];
  if (nodes.length === 0) return null;
  /** @type {import("./routes.js").TilesBySide} */
  const tiles = { before: new Map(), after: new Map() };
  const size =
    nodes.length <= mostNamedTiles ? "named" : nodes.length <= mostMediumTiles ? "medium" : "small";
  const titles = ["Before", "After"].map((title) => element("span", {}, title));
  const zones = groupBy(nodes, (node) => node.zone ?? "");
  const overlay = makeOverlay();
  const heads = element("div", { class: "zone sides" }, titles);
  const map = element("div", { class: `map ${size}` }, heads, zoneRows(nodes, zones, tiles), overlay);
  map.style.setProperty("--most", String(Math.max(...[...zones.values()].map(({ length }) => length))));
  const panel = element("div", { class: "routes", "aria-live": "polite" });
  for (const side of sides) wireTiles(map, [...tiles[side].values()]);

  /** @type {HTMLElement[]} */
  let marked = [];
  /** @type {Move[]} */
  let followed = [];
  followSelection((choice) => {
    followed = choice ? moves.filter((move) => concerns(choice, move)) : [];
    for (const box of marked) unmarkTile(box);
    marked = choice ? markTiles(tiles, choice, followed) : [];
    map.classList.toggle("selecting", choice !== null);
    const node = choice?.type === "node" ? tiles.before.get(choice.name)?.node : undefined;
    fill(panel, choice && describeRoutes(choice, node, followed));
    drawRoutes(overlay, tiles, followed);
  });
  new ResizeObserver(() => drawRoutes(overlay, tiles, followed)).observe(map);

  const controls = element(
    "div",
    { class: "controls" },
    resourceSwitch(sides.flatMap((side) => [...tiles[side].values()])),
    moves.length > 0 && workloadMenu(moves),
    legend(nodes),
  );
  return section("nodes", "Nodes", mapNote(report, nodes), controls, map, panel);
}
