// The columns of each of a report's lists.
import { note } from "./elements.js";
import { concerns, nodeChoice, targetOf, workloadChoice } from "./selection.js";
import { tableSection } from "./table.js";
import { duration, figure, gibibytes, hostName, moment, podName, workloadName } from "./words.js";

/** @type {Facet<Pod>} */
const byNamespace = { title: "Namespace", of: (row) => row.namespace };
/** @type {Facet<{rule: string}>} */
const byRule = { title: "Rule", of: (row) => row.rule };
/** @type {Facet<{by: string}>} */
const byGuard = { title: "Guard", of: (row) => row.by };
/** @type {Column<{rule: string}>} */
const ruleColumn = { title: "Rule", text: (row) => row.rule, style: "brief" };
/** @type {Column<{reason: string}>} */
const reasonColumn = { title: "Reason", text: (row) => row.reason, style: "prose" };

/** Whether the nodes can be told apart without their domains. @param {Move[]} moves */
function hostsDiffer(moves) {
  const names = new Set(moves.map((move) => move.node ?? ""));
  for (const move of moves) names.add(targetOf(move) ?? "");
  return new Set([...names].map(hostName)).size === names.size;
}

/** @param {{evictions: number, rule?: string, namespace?: string}[]} counts */
function largest(counts = []) {
  const named = [...counts]
    .sort((one, other) => other.evictions - one.evictions)
    .slice(0, 4)
    .map((row) => `${row.rule ?? row.namespace} ${figure(row.evictions)}`);
  return named.join(", ") + (counts.length > named.length ? ` and ${counts.length - named.length} more` : "");
}

/** @param {Move} row */
function readiness(row) {
  if (row.failure) return "failed";
  return typeof row.ready_after === "number" ? duration(row.ready_after) : "";
}

/** @param {string} id @param {string} title @param {Move[]} [rows] @param {Content} [lead] */
export function moveTable(id, title, rows = [], lead = null) {
  const surges = rows.some((row) => row.method === "surge");
  const varies = rows.some((row) => row.outcome !== "evicted");
  const shorten = hostsDiffer(rows) ? hostName : undefined;
  const acts = id !== "observed";
  return tableSection({
    id,
    title,
    rows,
    lead,
    facets: [byNamespace, byRule],
    follows: acts ? concerns : undefined,
    columns: [
      { title: "Time", text: (row) => moment(row.time), style: "brief" },
      { title: "Wave", text: (row) => (row.wave ? figure(row.wave) : ""), style: "brief" },
      { title: "Pod", text: podName, choice: acts ? workloadChoice : undefined },
      { title: "From", text: (row) => row.node, shorten, choice: (row) => nodeChoice(row.node) },
      { title: "To", text: targetOf, shorten, choice: (row) => nodeChoice(targetOf(row) ?? "") },
      { title: "Method", text: (row) => (surges ? row.method : ""), style: "brief" },
      { title: "Outcome", text: (row) => (varies ? row.outcome : ""), style: "brief" },
      { title: "Ready in", text: readiness, style: "number" },
      ruleColumn,
      {
        title: "Reason",
        text: (row) => [row.reason, row.detail, row.failure].filter(Boolean).join("; "),
        style: "prose",
      },
    ],
  });
}

/** @param {Findings} report */
export function holdTable(report) {
  return tableSection({
    id: "held",
    title: report.until ? "Held at the end" : "Held back",
    rows: report.held,
    lead: note("A rule proposed these pods, and a guard, a limit or a budget keeps them."),
    facets: [byNamespace, byRule, byGuard],
    columns: [
      { title: "Pod", text: podName },
      ruleColumn,
      { title: "Held by", text: (row) => row.by, style: "brief" },
      { title: "Since", text: (row) => moment(row.since), style: "brief" },
      { title: "Until", text: (row) => moment(row.until), style: "brief" },
      reasonColumn,
    ],
  });
}

/** What went wrong, and why nothing happens. @param {Findings} report */
export function noticeTables(report) {
  return [
    tableSection({
      id: "errors",
      title: "Errors",
      rows: report.errors,
      columns: [
        ruleColumn,
        { title: "Message", text: (row) => row.message, style: "prose" },
        { title: "Pod", text: (row) => row.pod },
      ],
    }),
    tableSection({
      id: "loops",
      title: "Loops",
      rows: report.loops,
      lead: note("These rules move a workload again and again."),
      columns: [
        {
          title: "Workload",
          text: ({ namespace, workload }) =>
            `${namespace}/${typeof workload === "string" ? workload : (workload?.name ?? "")}`,
        },
        { title: "Rules", text: (row) => row.rules.join(", "), style: "prose" },
      ],
    }),
    tableSection({
      id: "idle",
      title: "Rules that propose nothing",
      rows: report.idle,
      columns: [ruleColumn, reasonColumn],
    }),
  ];
}

/** @param {NodeRow} row */
function pinsOf(row) {
  const pins = (row.pins ?? []).map(
    (pin) => `${podName(pin)}: ${pin.reason}.${pin.release ? ` To release it, ${pin.release}.` : ""}`,
  );
  return pins.join(" ");
}

/** What a plan does with whole nodes. @param {Findings} report */
export function nodeTables(report) {
  /** @type {Column<NodeRow>[]} */
  const columns = [
    { title: "Node", text: (row) => row.node, choice: (row) => nodeChoice(row.node), style: "brief" },
    ruleColumn,
    reasonColumn,
    { title: "Pinned by", text: pinsOf, style: "prose" },
  ];
  return [
    tableSection({
      id: "savings",
      title: "Free once the plan is done",
      rows: report.savings,
      columns: [
        ruleColumn,
        { title: "Nodes", text: (row) => figure(row.nodes), style: "number" },
        { title: "Cores", text: (row) => figure(row.cpu), style: "number" },
        { title: "Memory", text: (row) => gibibytes(row.memory), style: "number" },
        { title: "A month", text: (row) => row.monthly?.toFixed(2), style: "number" },
      ],
    }),
    tableSection({ id: "cordons", title: "Cordons", rows: report.cordons, columns }),
    tableSection({ id: "uncordons", title: "Uncordons", rows: report.uncordons, columns }),
    tableSection({ id: "staying", title: "Nodes that stay", rows: report.staying, columns }),
  ];
}

/** What only a simulation has. @param {Findings} report */
export function periodTables(report) {
  const podOf = (/** @type {Workload & {namespace: string}} */ row) => ({ ...row, workload: row });
  return [
    tableSection({
      id: "workloads",
      title: "Workloads",
      rows: report.workloads,
      columns: [
        {
          title: "Workload",
          text: (row) => workloadName(podOf(row)),
          choice: (row) => workloadChoice(podOf(row)),
        },
        { title: "Evictions", text: (row) => figure(row.evictions), style: "number" },
        { title: "Ready at first", text: (row) => figure(row.ready), style: "number" },
        { title: "Fewest Ready", text: (row) => figure(row.fewest_ready), style: "number" },
      ],
    }),
    tableSection({
      id: "days",
      title: "Days",
      rows: report.evictions.length > 0 && report.days?.length !== 1 ? report.days : [],
      columns: [
        { title: "24 hours from", text: (row) => moment(row.from), style: "brief" },
        { title: "Evictions", text: (row) => figure(row.evictions), style: "number" },
        { title: "By rule", text: (row) => largest(row.rules), style: "prose" },
        { title: "By namespace", text: (row) => largest(row.namespaces), style: "prose" },
      ],
    }),
    tableSection({
      id: "happenings",
      title: "Other events",
      rows: report.happenings,
      columns: [
        { title: "Time", text: (row) => moment(row.time), style: "brief" },
        { title: "Event", text: (row) => row.what, style: "brief" },
        { title: "Detail", text: (row) => row.detail, style: "prose" },
      ],
    }),
  ];
}
