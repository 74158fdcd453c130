// What the agent measured: each class's share, and what the search never reached.

const CLASSES_SHOWN = 40;

/** @param {Ratio} ratio */
function percent({ covered, total }) {
  return total === 0 ? "–" : `${Math.floor((100 * covered) / total)}%`;
}

/** @param {Ratio} ratio */
function ratioCell(ratio) {
  const meter = having(el("meter"), { max: ratio.total || 1, value: ratio.covered, "aria-hidden": "true" });
  const counts = el("span", "muted", ` ${NUMBERS.format(ratio.covered)}/${NUMBERS.format(ratio.total)}`);
  return ratio.total === 0 ? el("td", "muted", "–") : el("td", "", percent(ratio), counts, meter);
}

/** @param {Coverage | null} coverage */
function showCoverage(coverage) {
  if (!coverage) return hideSection("coverage");
  const missed = (/** @type {ClassCoverage} */ own) => own.lines.total - own.lines.covered;
  const classes = [...coverage.classes].sort((a, b) => missed(b) - missed(a));
  const [search, more, body] = [field("class-search"), byId("more-classes"), el("tbody")];
  let limit = CLASSES_SHOWN;

  function update() {
    const matches = matcher(search.value);
    const found = classes.filter(({ name }) => matches(name.toLowerCase()));
    body.replaceChildren();
    for (const { name, lines, branches } of found.slice(0, limit)) {
      body.append(el("tr", "", having(el("th", "", el("code", "", name)), { scope: "row" }), ratioCell(lines), ratioCell(branches)));
    }
    more.hidden = found.length <= limit;
    byId("classes-shown").textContent = `${shownOf(Math.min(found.length, limit), classes.length)} classes`;
  }

  search.addEventListener("input", update);
  more.addEventListener("click", () => {
    limit *= 5;
    update();
  });
  update();
  const heads = ["Class, the most missed lines first", "Lines", "Branches"].map((title) => having(el("th", "", title), { scope: "col" }));
  byId("classes").append(el("table", "", el("thead", "", el("tr", "", ...heads)), body));
  byId("coverage").append(
    el("p", "aside-note", `${coverage.agent ?? ""} · ${NUMBERS.format(coverage.startup_lines)} of the covered lines ran before the first request`),
    noteList("Conditions never flipped", "they were reached, and did not go every way", coverage.unflipped, ({ file, line, never }) => [
      el("code", "", `${file}:${line}`),
      `never ${never.join(", ")}`,
    ]),
    noteList("Classes not measured", "they ran unchanged", coverage.uninstrumented, ({ name, reason }) => [el("code", "", name), reason]),
  );
}
