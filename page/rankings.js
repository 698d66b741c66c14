// Where the evictions or the holds fall, as short lists with bars.
import { button, element, note, percent, section } from "./elements.js";
import { ranked } from "./groups.js";
import { reveal } from "./selection.js";
import { figure } from "./words.js";

const ranksShown = 5;

/** @template Row @param {Row[]} rows @param {Facet<Row> & {type?: Choice["type"]}} facet */
function ranking(rows, { title, of, type }) {
  const groups = ranked(rows, of);
  const items = groups.slice(0, ranksShown).map(([name, group]) => {
    const label = type ? button(name, () => reveal({ type, name }), "link") : element("span", {}, name);
    const item = element("li", {}, label, element("span", { class: "number" }, figure(group.length)));
    item.style.setProperty("--share", percent(group.length / groups[0][1].length));
    return item;
  });
  const rest = groups.length - items.length;
  return element(
    "div",
    {},
    element("h3", {}, title),
    element("ol", {}, items),
    rest > 0 && note(`and ${figure(rest)} more`),
  );
}

/**
 * @template Row
 * @param {string} title @param {Row[]} rows @param {(Facet<Row> & {type?: Choice["type"]})[]} facets
 */
export function rankingSection(title, rows, facets) {
  if (rows.length === 0) return null;
  const lists = facets.map((facet) => ranking(rows, facet));
  return section("rankings", title, element("div", { class: "rankings" }, lists));
}
