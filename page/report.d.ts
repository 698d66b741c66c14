// The JSON of plan, simulate and history, as far as the page reads it. Times are RFC 3339.

type Kind = "plan" | "simulate" | "history";

interface Workload {
  kind: string;
  name: string;
}

interface Pod {
  namespace: string;
  name: string;
  workload?: Workload | null;
}

interface Move extends Pod {
  node: string;
  rule: string;
  reason?: string | null;
  method?: string;
  wave?: number;
  destination?: string;
  time?: string;
  outcome?: string;
  detail?: string | null;
  landed?: string | null;
  ready_after?: number | null;
  failure?: string | null;
}

interface Hold extends Pod {
  rule: string;
  by: string;
  reason: string;
  since?: string;
  until?: string;
}

interface Load {
  cpu: number;
  memory: number;
  pods: number;
  cordoned?: boolean;
}

type Resource = "cpu" | "memory";
type Side = "before" | "after";

interface ClusterNode {
  name: string;
  zone?: string | null;
  allocatable: Load;
  before?: Load | null;
  after?: Load | null;
}

interface NodeRow {
  node: string;
  rule: string;
  reason: string;
  pins?: (Pod & { by: string; reason: string; release?: string })[];
}

interface Findings {
  now: string;
  namespace?: string;
  evictions: Move[];
  held?: Hold[];
  nodes?: ClusterNode[];
  errors?: { rule: string; message: string; pod?: string }[];

  // plan
  observed?: Move[];
  idle?: { rule: string; reason: string }[];
  cordons?: NodeRow[];
  uncordons?: NodeRow[];
  staying?: NodeRow[];
  savings?: { rule: string; nodes: number; cpu: number; memory: number; monthly?: number | null }[];

  // simulate
  until?: string;
  interval?: number;
  setbacks?: Move[];
  days?: {
    from: string;
    evictions: number;
    rules: { rule: string; evictions: number }[];
    namespaces: { namespace: string; evictions: number }[];
  }[];
  workloads?: (Workload & { namespace: string; evictions: number; ready: number; fewest_ready: number })[];
  loops?: { namespace: string; workload: Workload | string | null; rules: string[] }[];
  happenings?: { time: string; what: string; detail?: string | null }[];
  assumptions?: string[];

  // history
  reaches_back_to?: string | null;
}

/** What the reader has selected. */
interface Choice {
  type: "node" | "workload";
  name: string;
}

type Content = Node | string | null | undefined | false;

interface Column<Row> {
  title: string;
  /** What is shown and searched. A column that is empty in every row is left out. */
  text: (row: Row) => string | null | undefined;
  /** Shortens the text of a cell that selects. */
  shorten?: (text: string) => string;
  /** What a click on the cell selects. */
  choice?: (row: Row) => Choice;
  style?: "number" | "prose" | "brief";
}

interface Facet<Row> {
  title: string;
  of: (row: Row) => string;
}
