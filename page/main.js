// Puts the sections in order. A section whose list is absent or empty leaves itself out.
import { element, fill, note, section } from "./elements.js";
import { holdTable, moveTable, nodeTables, noticeTables, periodTables } from "./lists.js";
import { mapSection } from "./map.js";
import { rankingSection } from "./rankings.js";
import { select } from "./selection.js";
import { timelineSection } from "./timeline.js";
import { moment, workloadName } from "./words.js";

/** @param {Findings} report @param {Move[]} moves */
function overview(report, moves) {
  const rule = { title: "By rule", of: (/** @type {Move | Hold} */ row) => row.rule };
  const namespace = { title: "By namespace", of: (/** @type {Pod} */ row) => row.namespace };
  if (moves.length === 0) {
    const guard = { title: "By guard", of: (/** @type {Hold} */ row) => row.by };
    return rankingSection("Why the proposed pods stay", report.held ?? [], [guard, rule, namespace]);
  }
  return rankingSection("Where the evictions fall", moves, [
    moves[0].time ? { title: "By node", of: (move) => move.node, type: "node" } : rule,
    namespace,
    { title: "By workload", of: workloadName, type: "workload" },
  ]);
}

/** @param {Kind} kind @param {Findings} report */
function preface(kind, report) {
  if (kind === "history") {
    const since = report.reaches_back_to;
    return note(
      since ? `The record reaches back to ${moment(since)} UTC.` : "Nothing has been recorded yet.",
    );
  }
  const lists = [report.evictions, report.held, report.idle, report.errors, report.observed, report.setbacks];
  if (lists.some((list) => list?.length)) return null;
  return note(`No rule proposes a pod${report.namespace ? ` of the namespace ${report.namespace}` : ""}.`);
}

/** @param {string[]} texts */
function assumptionSection(texts = []) {
  const items = texts.map((text) => element("li", {}, text));
  return items.length > 0 && section("assumptions", "What this assumes", element("ul", {}, items));
}

/** @param {Kind} kind @param {Findings} report */
function sections(kind, report) {
  const moves = report.evictions.filter(
    ({ outcome }) => !outcome || ["evicted", "migrating"].includes(outcome),
  );
  const summary = overview(report, moves);
  return [
    preface(kind, report),
    ...noticeTables(report),
    moves.length === 0 && summary,
    timelineSection(report, moves),
    mapSection(report, moves),
    moves.length > 0 && summary,
    ...nodeTables(report),
    ...periodTables(report),
    moveTable("evictions", moves.length < report.evictions.length ? "Moves" : "Evictions", report.evictions),
    moveTable("setbacks", "Setbacks", report.setbacks, note("These moves were undone, refused or failed.")),
    holdTable(report),
    moveTable("observed", "Observed", report.observed, note("These rules only observe, so the pods stay.")),
    assumptionSection(report.assumptions),
  ];
}

// The modules are joined in the order of their names, so this waits until all have run.
addEventListener("DOMContentLoaded", () => {
  const { kind, report } = JSON.parse(document.querySelector("#data")?.textContent ?? "");
  fill(document.querySelector("main") ?? document.body, sections(kind, report));
});

addEventListener("keydown", (event) => {
  if (event.key === "Escape" && !(event.target instanceof HTMLInputElement)) select(null);
});
