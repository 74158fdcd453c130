// The JSON that src/formats/html.rs embeds in the page.

type Severity = "critical" | "high" | "medium" | "low" | "info";
type Child = Node | string | null | undefined | false;

interface Data {
  report: RunReport;
  /** In the order of `report.findings`. */
  details: Detail[];
  judgement: string;
  ground: string;
  caveat: string | null;
  duration: string;
  seed: string;
}

interface RunReport {
  version: string;
  verdict: "passed" | "failed" | "incomplete";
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
}

interface Run {
  role: "source" | "control" | "follow-up";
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
}
