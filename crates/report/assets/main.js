// The verdict, the lists of notes and the theme; and the start of the page.

/** @param {Data} data */
function showVerdict({ report, judgement, ground, caveat, duration }) {
  const figure = (/** @type {string} */ name, /** @type {Child[]} */ ...value) =>
    el("div", "", el("dt", "", name), el("dd", "", ...value));
  const succeeded = report.operations.filter((operation) => operation.succeeded).length;
  const bar = having(el("div", "bar"), { "aria-hidden": "true" });
  for (const severity of SEVERITIES) {
    const count = report.findings.filter((finding) => finding.severity === severity).length;
    if (count > 0) bar.appendChild(having(el("i", severity), { title: `${count} ${severity}` })).style.flexGrow = String(count);
  }
  document.title = `${judgement}: ${report.title || report.url} · Shakedown`;
  byId("verdict").classList.add(report.verdict ?? "low");
  byId("verdict").append(
    el(
      "div",
      "headline",
      having(el("span", "sign", report.verdict ? { passed: "✓", failed: "✕", incomplete: "!" }[report.verdict] : "↓"), { "aria-hidden": "true" }),
      el(
        "div",
        "",
        el("h1", "", el("b", "", `${judgement}: `), ground),
        el("p", "muted", report.title && `${report.title} · `, el("code", "", report.url)),
        caveat && el("p", "callout", caveat),
      ),
    ),
  );
  if (!report.verdict) return;
  const { imported, coverage } = report;
  byId("verdict").append(
    el(
      "dl",
      "figures",
      imported && figure("Exchanges imported", NUMBERS.format(imported.exchanges), el("small", "muted", `${NUMBERS.format(imported.skipped)} skipped`)),
      figure("Findings", NUMBERS.format(report.findings.length), report.findings.length > 0 && bar),
      report.baseline && figure("Fixed", NUMBERS.format(report.fixed.length)),
      figure("Operations succeeded", NUMBERS.format(succeeded), el("small", "muted", ` of ${NUMBERS.format(report.operations.length)}`)),
      coverage && figure("Lines covered", percent(coverage.lines), el("small", "muted", ` of ${NUMBERS.format(coverage.lines.total)}`)),
      figure("Requests", NUMBERS.format(report.requests)),
      figure("Duration", duration),
    ),
  );
}

/** @param {Data} data */
function showNotes({ report, gaps: leftOut, databases, services }) {
  const earlier = (/** @type {Earlier} */ finding) => [
    severityBadge(finding.severity),
    el("b", "", finding.title),
    operationName(finding.operation),
    el("code", "muted", finding.id),
  ];
  byId("baseline").append(
    noteList("Fixed", "in the baseline, and not found again", report.fixed, earlier),
    noteList("Not tested", "in the baseline, and this run cannot tell", report.not_tested, (finding) => [
      ...earlier(finding),
      finding.reason,
    ]),
    noteList("Unused acceptances", "they matched no finding", report.unused_acceptances, (rule) => [rule]),
  );
  const gaps = [
    noteList("Skipped checks", "they could not run, so they did not pass", report.skipped, ({ check, reason }) => [
      el("b", "", check),
      reason,
    ]),
    noteList("Inconclusive", "suspected, but not confirmed", report.inconclusive, ({ check, operation, reason }) => [
      el("b", "", check),
      operationName(operation),
      reason,
    ]),
    noteList("Left out of the document", "the agent saw the code do this", leftOut, ([operation, text]) => [operationName(operation), text]),
    noteList("Databases", "as the agent saw them", databases, ([name, text]) => [el("b", "", name), text]),
    noteList("Calls to outside services", "mocks answered them", services, ([call, text]) => [el("code", "", call), text]),
    noteList("Warnings", "about the document and the run", report.warnings, ({ message, place }) => [
      place && el("code", "muted", place.file, place.line !== null && `:${place.line}`, ` ${place.pointer}`),
      message,
    ]),
  ].filter(Boolean);
  const none = el("p", "card empty", "No check was skipped or inconclusive, and there were no warnings.");
  byId("gaps").append(...(gaps.length > 0 ? gaps : [none]));
}

/** @param {Data} data */
function showFooter({ report, seed }) {
  const started = new Date(report.started).toLocaleString("en", { dateStyle: "medium", timeStyle: "long" });
  const facts = [`Shakedown ${report.version}`, report.command, `seed ${seed}`, started, report.document];
  byId("footer").append(el("p", "", facts.filter(Boolean).join(" · ")), report.checks.length === 0 ? "" : el("p", "", `Checks: ${report.checks.join(", ")}`));
}

function offerThemes() {
  const toggle = byId("theme");
  const system = matchMedia("(prefers-color-scheme: dark)");
  const apply = (/** @type {boolean} */ dark) => {
    document.documentElement.dataset.theme = dark ? "dark" : "light";
    toggle.setAttribute("aria-pressed", String(dark));
  };
  system.addEventListener("change", () => apply(system.matches));
  toggle.addEventListener("click", () => apply(!isPressed(toggle)));
  apply(system.matches);
}

{
  /** @type {Data} */
  const data = JSON.parse(byId("data").textContent ?? "");
  offerThemes();
  showVerdict(data);
  if (data.report.verdict) {
    showOperations(data.report, showFindings(data));
    showProgress(data.report);
  } else {
    ["findings", "operations", "progress"].forEach(hideSection);
  }
  showSite(data.site);
  showTallies("operators", ["Operator", "Mutants"], data.operators);
  showTallies("relations", ["Relation", "Cases"], data.relations);
  showCases(data.trees);
  showCoverage(data.report.coverage);
  showNotes(data);
  showFooter(data);
}
