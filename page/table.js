// A table that can be searched and narrowed. Only its first rows are drawn, however many it has.
import { button, element, fill, menu, section } from "./elements.js";
import { distinct } from "./groups.js";
import { followSelection, reveal, select } from "./selection.js";
import { figure, printable } from "./words.js";

const rowsAtFirst = 15;
const rowsPerStep = 200;
const rowsOnPaper = 1000;

/** @template Row @param {Column<Row>} column @param {Row} row */
function cell(column, row) {
  const text = column.text(row);
  const choice = text && column.choice?.(row);
  const content = choice
    ? button(column.shorten?.(text) ?? text, () => reveal(choice), "link")
    : text && element("span", {}, text);
  if (content && choice) content.title = printable(choice.name);
  return element("td", { class: column.style ?? "", "data-title": column.title }, content);
}

/** @template Row @param {Row[]} rows @param {Column<Row>[]} columns */
function searcher(rows, columns) {
  /** @type {string[] | undefined} */
  let texts;
  return (/** @type {string} */ query) => {
    const words = query.toLowerCase().split(/\s+/).filter(Boolean);
    if (words.length === 0) return rows;
    texts ??= rows.map((row) => printable(columns.map(({ text }) => text(row)).join(" ")).toLowerCase());
    return rows.filter((_, index) => words.every((word) => texts?.[index].includes(word)));
  };
}

/** @template Row @param {Row[]} rows @param {Facet<Row>} facet */
function facetMenu(rows, facet) {
  const values = distinct(rows, facet.of);
  const control = menu(facet.title, [`Every ${facet.title.toLowerCase()}`, ...values]);
  const admits = (/** @type {Row} */ row) =>
    control.selectedIndex === 0 || facet.of(row) === values[control.selectedIndex - 1];
  return { control, admits };
}

/**
 * Gives nothing if there are no rows. With `follows`, the selection narrows it too.
 * @template Row
 * @param {{id: string, title: string, rows?: Row[], columns: Column<Row>[], facets?: Facet<Row>[],
 *   lead?: Content, follows?: (choice: Choice, row: Row) => boolean}} table
 */
export function tableSection({ id, title, rows = [], columns, facets = [], lead, follows }) {
  if (rows.length === 0) return null;
  const used = columns.filter((column) => rows.some(column.text));
  const find = searcher(rows, used);
  const menus = facets.map((facet) => facetMenu(rows, facet));
  const search = element("input", { type: "search", placeholder: "Search", "aria-label": `Search ${title}` });
  const controls = element(
    "div",
    { class: "controls" },
    search,
    menus.map(({ control }) => control),
  );
  const body = element("tbody");
  const status = element("span", { role: "status" });
  const chip = button("", () => {
    select(null);
    search.focus();
  });
  const more = button("Show more", () => {
    limit += rowsPerStep;
    draw();
  });
  let limit = rowsAtFirst;
  /** @type {Choice | null} */
  let choice = null;

  function draw(most = limit) {
    const found = find(search.value).filter(
      (row) => menus.every(({ admits }) => admits(row)) && (!choice || follows?.(choice, row)),
    );
    const shown = found.slice(0, most);
    const line = (/** @type {Row} */ row) => used.map((column) => cell(column, row));
    fill(
      body,
      shown.map((row) => element("tr", {}, line(row))),
    );
    const matching =
      found.length < rows.length && `${figure(found.length)} of ${figure(rows.length)} match. `;
    fill(status, matching, shown.length < found.length && `The first ${figure(shown.length)} are shown.`);
    more.hidden = shown.length === found.length;
    chip.hidden = !choice;
    fill(chip, `Only ${choice?.name} ×`);
  }

  function restart() {
    limit = rowsAtFirst;
    draw();
  }

  controls.append(chip);
  controls.addEventListener("input", restart);
  addEventListener("beforeprint", () => draw(Math.max(limit, rowsOnPaper)));
  addEventListener("afterprint", () => draw());
  if (follows) {
    followSelection((latest) => {
      choice = latest;
      restart();
    });
  }
  draw();
  const headings = used.map(({ title, style }) => element("th", { scope: "col", class: style ?? "" }, title));
  return section(
    id,
    [`${title} `, rows.length > 1 && element("span", { class: "count" }, figure(rows.length))],
    lead,
    (facets.length > 0 || rows.length > rowsAtFirst) && controls,
    element("table", {}, element("thead", {}, element("tr", {}, headings)), body),
    element("p", { class: "table-end" }, status, more),
  );
}
