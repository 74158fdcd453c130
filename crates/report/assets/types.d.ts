// The JSON that src/formats/html.rs embeds in the page.

type Severity = "critical" | "high" | "medium" | "low" | "info";
type Child = Node | string | null | undefined | false;

interface Data {
  report: RunReport;
  /** In the order of `report.findings`. */
  details: Detail[];
  trees: Trees;
  site: Site | null;
  /** A name, and the numbers of mutants, pass, fail and inconclusive. */
  operators: [string, number[]][];
  relations: [string, number[]][];
  /** An operation, and what its document leaves out. */
  gaps: [string, string][];
  /** A database, and what the run did with it. */
  databases: [string, string][];
  /** A call to an outside service, and what is known of it. */
  services: [string, string][];
  judgement: string;
  ground: string;
  caveat: string | null;
  duration: string;
  seed: string;
}

interface RunReport {
  version: string;
  verdict: "passed" | "failed" | "incomplete" | null;
  imported: { exchanges: number; skipped: number } | null;
  command: string;
  url: string;
  title: string;
  document: string | null;
  started: string;
  requests: number;
  seconds: number;
  checks: string[];
  operations: Operation[];
  findings: Finding[];
  baseline: boolean;
  fixed: Earlier[];
  not_tested: (Earlier & { reason: string })[];
  unused_acceptances: string[];
  skipped: { check: string; reason: string }[];
  inconclusive: { check: string; operation: string; reason: string }[];
  warnings: { message: string; place: { file: string; pointer: string; line: number | null } | null }[];
  timeline: Point[];
  coverage: Coverage | null;
}

interface Ratio {
  covered: number;
  total: number;
}

interface ClassCoverage {
  name: string;
  lines: Ratio;
  branches: Ratio;
}

interface Coverage {
  lines: Ratio;
  branches: Ratio;
  startup_lines: number;
  agent: string | null;
  classes: ClassCoverage[];
  unflipped: { file: string; line: number; never: string[] }[];
  uninstrumented: { name: string; reason: string }[];
}

interface Earlier {
  id: string;
  check: string;
  title: string;
  severity: Severity;
  operation: string;
}

interface Finding extends Earlier {
  cwe: number[];
  owasp: string | null;
  engine: string;
  detail: string;
  scenario: string;
  location: { file: string; line: number } | null;
  state: "new" | "known" | "accepted";
  accepted_reason: string | null;
}

interface Detail {
  why: string;
  fix: string;
  curl: string | null;
  replay: string;
  runs: Run[];
  tree: Tree | null;
}

/** An event, its labels, and where it leads. */
type Transition = [string, string[], "next" | "pass" | "fail" | "inconclusive"];
/** For each state on the path from the root: an index into `Trees.states`, and its step from 0. */
type Tree = [number, number][];

interface Trees {
  states: Transition[][];
  cases: Case[];
  left_out: number;
}

interface Case {
  name: string;
  service: string | null;
  path: string;
  steps: number;
  tree: Tree;
}

interface Run {
  role: "source" | "control" | "follow-up";
  rows: string[];
  steps: Step[];
  focus: number;
  decisive: boolean;
}

interface Step {
  label: string;
  actor: string;
  status: number | null;
  problem: string | null;
  notes: string[];
  facts: string[];
  needles: string[];
  request: Message | null;
  response: Message | null;
  mocked: Mocked[];
}

interface Mocked {
  label: string;
  outcome: string;
  request: Message | null;
  response: Message | null;
}

interface Message {
  head: string[];
  body: string;
  cut: boolean;
}

interface Operation {
  name: string;
  requests: number;
  statuses: Record<string, number>;
  succeeded: boolean;
  reason: string | null;
}

interface Point {
  seconds: number;
  requests: number;
  succeeded: number;
  findings: number;
  lines?: number;
  branches?: number;
}

interface Site {
  maps: SiteMap[];
  rows: ReachRow[];
  left_out: number;
}

interface SiteMap {
  user: string | null;
  complete: boolean;
  pages: MapPage[];
  left_out: number;
}

/** The index of the earlier page that leads to it; its address, title and status; the gesture and its text. */
type MapPage = [number | null, string, string, number, string, string];

interface ReachRow {
  operation: string;
  title: string;
  /** In the order of `Site.maps`. */
  cells: (Reach | null)[];
}

interface Reach {
  pages: number;
  statuses: number[];
}
