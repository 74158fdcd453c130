// The inside of one finding: what is wrong, the evidence, the steps and the commands.

const ROLES = {
  source: "Honest use",
  control: "Control",
  "follow-up": "Shows the flaw",
};

/**
 * @param {Finding} finding
 * @param {Detail} detail
 * @param {Transition[][]} states
 */
function findingDetail(finding, detail, states) {
  const { tree } = detail;
  const prose = (/** @type {string} */ title, /** @type {string} */ text) =>
    text && el("div", "", el("h3", "", title), el("p", "", text));
  return el(
    "div",
    "detail",
    finding.accepted_reason !== null && el("p", "callout", el("b", "", "Accepted: "), finding.accepted_reason),
    el(
      "div",
      "prose",
      prose("What is wrong", finding.detail),
      prose("Why it matters", detail.why),
      prose("How to fix it", detail.fix),
    ),
    evidence(detail.runs),
    detail.runs.length > 0 && el("div", "", el("h3", "", "Steps"), ...detail.runs.map(runSteps)),
    tree && lazy("as-tree", ["Draw as a test case"], () => drawTree(tree, states)),
    el(
      "div",
      "",
      el("h3", "", "Reproduce"),
      detail.curl && command("curl", detail.curl),
      command("replay", detail.replay),
    ),
    classification(finding),
  );
}

/** @param {Finding} finding */
function classification(finding) {
  const links = finding.cwe.map((number) =>
    having(el("a", "tag", `CWE-${number}`), {
      href: `https://cwe.mitre.org/data/definitions/${number}.html`,
      target: "_blank",
      rel: "noreferrer",
    }),
  );
  const tags = [
    finding.owasp && `OWASP ${finding.owasp}`,
    finding.location && `${finding.location.file}:${finding.location.line}`,
    `check ${finding.check}`,
    `engine ${finding.engine}`,
    finding.scenario,
  ];
  const link = having(el("a", "tag", "Link to this finding"), { href: `#${anchor(finding)}` });
  return el("div", "chips", ...links, ...tags.map((tag) => tag && el("span", "tag", tag)), link);
}

/** @param {Finding} finding */
function anchor(finding) {
  return `finding-${encodeURIComponent(finding.id)}`;
}

/**
 * The step that shows the flaw, beside the same step of the control, or else of the honest run.
 * @param {Run[]} runs
 */
function evidence(runs) {
  const flawed = runs.find((run) => run.role === "follow-up") ?? runs.find((run) => run.decisive) ?? runs.at(-1);
  const step = flawed?.steps[flawed.focus];
  if (!flawed || !step) return null;
  const others = runs.filter((run) => run !== flawed && run.steps.length > 0);
  const control = others.find((run) => run.role === "control") ?? others[0];
  const twin = control?.steps[control.focus];
  const panes = [pane(ROLES["follow-up"], "flawed", step, twin), twin && pane(ROLES[control.role], "control", twin, step)];
  return el(
    "div",
    "",
    el("h3", "", "Evidence", twin && el("span", "muted", "differences are marked")),
    el("div", twin ? "evidence pair" : "evidence", ...panes),
  );
}

/**
 * @param {string} title
 * @param {string} kind
 * @param {Step} step
 * @param {Step} [other]
 */
function pane(title, kind, step, other) {
  const actor = el(other && other.actor !== step.actor ? "mark" : "span", "", step.actor);
  const facts = step.facts.length > 0 && `Observed: ${step.facts.join("; ")}`;
  return el(
    "div",
    `pane ${kind}`,
    el("div", "pane-head", el("h4", "", title), el("span", "", "as ", actor), el("span", "facts", facts)),
    ...exchange(step, other),
  );
}

/**
 * @param {Step} step
 * @param {Step} [other]
 */
function exchange(step, other) {
  const missing = (/** @type {string} */ text) => el("p", "message muted", text);
  return [
    step.request ? messageBlock(step.request, other?.request, []) : missing(step.label),
    step.response
      ? messageBlock(step.response, other?.response, step.needles)
      : missing(step.problem ? `No answer: ${step.problem}` : "No answer was recorded."),
  ];
}

/** @param {Mocked} call */
function mockedCall({ label, outcome, request, response }) {
  const summary = [el("span", "tag", "mock"), el("span", "what", operationName(label)), el("span", "muted", outcome)];
  const messages = [request, response].filter((message) => message !== null);
  if (messages.length === 0) return el("div", "mocked", el("p", "", ...summary));
  return lazy("mocked", summary, () => el("div", "pane", ...messages.map((message) => messageBlock(message, null, []))));
}

/** @param {Run} run */
function runSteps(run) {
  const items = run.steps.map((step) => {
    const notes = [...step.notes, ...step.facts].join("; ");
    const summary = [
      el("span", "what", operationName(step.label), notes && el("small", "muted", notes)),
      el("span", "muted", `as ${step.actor}`),
      step.status === null ? step.problem && el("span", "status s5", step.problem) : statusBadge(step.status),
    ];
    return el("li", "", lazy("step", summary, () => el("div", "pane", ...exchange(step))), ...step.mocked.map(mockedCall));
  });
  const rows = run.rows.map((row) => el("p", "muted", "First, a row in ", el("code", "", row)));
  return el("div", "run", el("h4", "", ROLES[run.role]), ...rows, el("ol", "", ...items));
}

/**
 * @param {string} name
 * @param {string} text
 */
function command(name, text) {
  const block = having(el("pre", "", text), { tabindex: 0 });
  const copy = button("copy", async () => {
    try {
      await navigator.clipboard.writeText(text);
      copy.textContent = "Copied";
    } catch {
      // A page that is served over plain HTTP has no clipboard.
      getSelection()?.selectAllChildren(block);
      copy.textContent = document.execCommand("copy") ? "Copied" : "Selected";
    }
    setTimeout(() => (copy.textContent = `Copy ${name}`), 2000);
  });
  copy.textContent = `Copy ${name}`;
  return el("div", "command", block, having(copy, { "aria-live": "polite" }));
}
