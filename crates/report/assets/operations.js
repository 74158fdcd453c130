// The sortable table of operations, and the table of operators.

/** @typedef {{ operation: Operation, findings: number, node: HTMLElement }} OperationRow */

/** @type {{ title: string, key: (row: OperationRow) => string | number }[]} */
const COLUMNS = [
  { title: "Operation", key: ({ operation }) => operation.name.replace(/^(\S+) (.*)/, "$2 $1") },
  { title: "Requests", key: ({ operation }) => operation.requests },
  { title: "2xx", key: ({ operation }) => successShare(operation) },
  { title: "Statuses", key: ({ operation }) => Math.max(0, ...Object.keys(operation.statuses).map(Number)) },
  { title: "Findings", key: ({ findings }) => findings },
];

/** @param {Operation} operation */
function successShare({ statuses, requests }) {
  const successes = Object.entries(statuses).filter(([status]) => status.startsWith("2"));
  return successes.reduce((sum, [, count]) => sum + count, 0) / Math.max(requests, 1);
}

/**
 * @param {RunReport} report
 * @param {(operation: string) => void} narrow Narrows the findings to an operation.
 */
function showOperations(report, narrow) {
  /** @type {Map<string, number>} */
  const counts = new Map();
  for (const { operation } of report.findings) counts.set(operation, (counts.get(operation) ?? 0) + 1);
  const rows = report.operations.map((operation) => {
    const findings = counts.get(operation.name) ?? 0;
    return { operation, findings, node: operationRow(operation, findings, narrow) };
  });
  // Those that never succeeded need a reader's attention, so they come first.
  rows.sort((a, b) => Number(!a.operation.reason) - Number(!b.operation.reason));

  const body = el("tbody");
  const search = field("operation-search");
  const onlyFailed = byId("only-failed");
  const headers = COLUMNS.map(({ title }, index) =>
    having(el("th", "", button("sort", () => sort(index), title)), { scope: "col" }),
  );

  /** @param {number} index */
  function sort(index) {
    const order = headers[index].getAttribute("aria-sort");
    const ascending = order ? order === "descending" : index === 0;
    for (const header of headers) header.removeAttribute("aria-sort");
    headers[index].setAttribute("aria-sort", ascending ? "ascending" : "descending");
    const { key } = COLUMNS[index];
    rows.sort((a, b) => (Number(key(a) > key(b)) - Number(key(a) < key(b))) * (ascending ? 1 : -1));
    update();
  }

  function update() {
    const matches = matcher(search.value);
    const shown = rows.filter(
      ({ operation }) => !(isPressed(onlyFailed) && !operation.reason) && matches(operation.name.toLowerCase()),
    );
    body.replaceChildren();
    for (const row of shown) body.append(row.node);
    byId("operations-shown").textContent = shownOf(shown.length, rows.length);
  }

  search.addEventListener("input", update);
  onlyFailed.hidden = report.operations.every((operation) => !operation.reason);
  onlyFailed.addEventListener("click", () => {
    onlyFailed.setAttribute("aria-pressed", String(!isPressed(onlyFailed)));
    update();
  });
  update();
  byId("table").append(el("table", "", el("thead", "", el("tr", "", ...headers)), body));
}

/**
 * @param {Operation} operation
 * @param {number} findings
 * @param {(operation: string) => void} narrow
 */
function operationRow(operation, findings, narrow) {
  const statuses = Object.entries(operation.statuses).map(([status, count]) =>
    statusBadge(status, ` ×${NUMBERS.format(count)}`),
  );
  const percent = Math.round(successShare(operation) * 100);
  const reason = operation.reason && el("small", "", el("b", "reason", "Never succeeded: "), operation.reason);
  const link = having(el("a", "", NUMBERS.format(findings)), { href: "#findings", title: "Show these findings" });
  link.addEventListener("click", () => narrow(operation.name));
  return el(
    "tr",
    "",
    having(el("th", "", operationName(operation.name), reason), { scope: "row" }),
    el("td", "", NUMBERS.format(operation.requests)),
    el("td", "", percent === 0 && operation.succeeded ? "<1%" : `${percent}%`),
    el("td", "", el("div", "chips", ...statuses)),
    el("td", "", findings > 0 ? link : el("span", "muted", "0")),
  );
}

/**
 * @param {string} section
 * @param {string[]} titles Of the first two columns.
 * @param {Data["operators"]} tallies
 */
function showTallies(section, titles, tallies) {
  if (tallies.length === 0) return hideSection(section);
  const tones = ["", "passed", "failed", "incomplete"];
  const heads = [...titles, "Pass", "Fail", "Inconclusive"].map((title) => having(el("th", "", title), { scope: "col" }));
  const rows = tallies.map(([name, counts]) =>
    el(
      "tr",
      "",
      having(el("th", "", el("code", "", name)), { scope: "row" }),
      ...counts.map((count, column) => el("td", count > 0 ? tones[column] : "muted", NUMBERS.format(count))),
    ),
  );
  const table = el("table", "", el("thead", "", el("tr", "", ...heads)), el("tbody", "", ...rows));
  byId(section).append(having(el("div", "card rows", table), { tabindex: 0 }));
}
