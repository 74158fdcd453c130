// The list of findings, with its filters.

/**
 * Fills the list, and returns a function that narrows it to one operation.
 * @param {Data} data
 * @returns {(operation: string) => void}
 */
function showFindings({ report, details, trees }) {
  const rows = report.findings.map((finding, index) => ({
    finding,
    node: findingRow(finding, details[index], trees.states, report.baseline),
    text: searchText(finding),
  }));
  for (const row of rows) byId("list").append(row.node);

  const [search, check, state] = ["search", "check", "state"].map(field);
  offer(check, report.findings.map((finding) => finding.check));
  offer(state, report.findings.map((finding) => finding.state));
  /** @type {Set<Severity>} */
  const severities = new Set();
  let operation = "";
  const operationChip = having(button("chip", () => narrow("")), { "aria-pressed": "true" });
  const chips = SEVERITIES.flatMap((severity) => {
    const count = report.findings.filter((finding) => finding.severity === severity).length;
    const toggle = () => {
      if (!severities.delete(severity)) severities.add(severity);
      update();
    };
    const chip = button(`chip ${severity}`, toggle, el("i", "dot"), `${severity} `, el("b", "", NUMBERS.format(count)));
    return count > 0 ? [{ severity, chip }] : [];
  });
  byId("severities").append(...chips.map(({ chip }) => chip), operationChip);
  byId("filters").hidden = rows.length === 0;
  byId("filters").addEventListener("input", update);
  if (rows.length === 0) byId("none").append("No flaw was confirmed in this run.");
  else byId("none").append("No finding matches. ", button("link", () => narrow(""), "Clear the filters"));

  function update() {
    const matches = matcher(search.value);
    for (const { finding, node, text } of rows) {
      node.hidden = !(
        (severities.size === 0 || severities.has(finding.severity)) &&
        ["", finding.check].includes(check.value) &&
        ["", finding.state].includes(state.value) &&
        ["", finding.operation].includes(operation) &&
        matches(text)
      );
    }
    for (const { severity, chip } of chips) chip.setAttribute("aria-pressed", String(severities.has(severity)));
    operationChip.hidden = !operation;
    operationChip.textContent = `${operation} ×`;
    const shown = rows.filter((row) => !row.node.hidden).length;
    byId("shown").textContent = shownOf(shown, rows.length);
    byId("none").hidden = shown > 0;
  }

  /** @param {string} name Empty for every operation. */
  function narrow(name) {
    operation = name;
    search.value = check.value = state.value = "";
    severities.clear();
    update();
  }

  function followLink() {
    const row = rows.find(({ node }) => `#${node.id}` === location.hash);
    if (!row) return;
    if (row.node.hidden) narrow("");
    row.node.open = true;
    row.node.scrollIntoView();
  }

  update();
  if (rows.length === 1) rows[0].node.open = true;
  addEventListener("hashchange", followLink);
  requestAnimationFrame(followLink);
  return narrow;
}

/**
 * @param {Finding} finding
 * @param {Detail} detail
 * @param {Transition[][]} states
 * @param {boolean} compared Whether there is a baseline, without which "new" says nothing.
 */
function findingRow(finding, detail, states, compared) {
  const summary = [
    severityBadge(finding.severity),
    el("span", "what", el("b", "", finding.title), el("small", "muted", finding.detail)),
    operationName(finding.operation),
    el(
      "span",
      "marks",
      (compared || finding.state !== "new") && el("span", `tag ${finding.state}`, finding.state),
      el("code", "muted", finding.id),
    ),
  ];
  return having(lazy("finding", summary, () => findingDetail(finding, detail, states)), { id: anchor(finding) });
}

/** @param {Finding} finding */
function searchText(finding) {
  const { id, check, title, severity, operation, detail, owasp, location } = finding;
  const classes = finding.cwe.map((number) => `CWE-${number}`);
  return [id, check, title, severity, operation, detail, owasp, location?.file, ...classes].join(" ").toLowerCase();
}

/**
 * Gives a menu each distinct value, and hides it if that leaves no choice.
 * @param {HTMLElement} menu
 * @param {string[]} values
 */
function offer(menu, values) {
  const distinct = [...new Set(values)].sort();
  menu.append(...distinct.map((value) => new Option(value, value)));
  menu.hidden = distinct.length < 2;
}
