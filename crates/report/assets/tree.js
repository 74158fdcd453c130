// Test cases, drawn as trees: the path runs down, and the verdicts branch off it.

const TREE = { width: 1060, spine: 300, row: 38, letters: 74 };
const CASES_AT_ONCE = 50;

/**
 * @param {Tree} tree
 * @param {Transition[][]} states
 */
function drawTree(tree, states) {
  const { width, spine, row } = TREE;
  const picture = shape("svg", { role: "img", "aria-label": "The test case as a tree of inputs, outputs and verdicts" });
  const dots = [];
  let y = 24;
  let lastStep = -1;
  for (const [index, step] of tree) {
    const transitions = states[index];
    if (step > lastStep) {
      if (lastStep >= 0) picture.append(shape("path", { class: "grid", d: `M0 ${y}H${width}` }));
      picture.append(shape("text", { class: "number", x: 0, y: y + 23 }, `Step ${step + 1}`));
      lastStep = step;
    }
    dots.push(shape("circle", { cx: spine, cy: y, r: 5 }));
    // The completion is the same in most states, so it stays small, on the left.
    const isCompletion = (/** @type {Transition} */ [event, , to], /** @type {number} */ place) =>
      place > 0 && ((event === "!*" && to === "inconclusive") || (event === "θ" && to === "fail"));
    const completion = transitions.filter(isCompletion);
    completion.forEach(([event, , to], place) => {
      const level = y + (place - (completion.length - 1) / 2) * 22;
      picture.append(
        shape("path", { class: "twig", d: `M${spine} ${y}L${spine - 36} ${level}H${spine - 96}` }),
        shape("text", { class: "aside", x: spine - 70, y: level - 3 }, event),
        ...verdictLeaf(to, spine - 188, level),
      );
    });
    const from = y;
    for (const transition of transitions.filter((own, place) => !isCompletion(own, place))) {
      const to = transition[2];
      if (to === "next") {
        picture.append(shape("path", { class: "trunk", d: `M${spine} ${from}V${y + row - 6}m-4 -6l4 6l4 -6` }));
        picture.append(eventText(transition, spine + 16, y + 23));
      } else {
        const level = y + row - 8;
        picture.append(shape("path", { class: "trunk", d: `M${spine} ${from}V${level - 10}q0 10 10 10h14` }));
        picture.append(...verdictLeaf(to, spine + 24, level), eventText(transition, spine + 126, level + 4));
      }
      y += row;
    }
  }
  picture.append(...dots);
  having(picture, { viewBox: `0 0 ${width} ${y + 12}` });
  const legend = "? input to the service · ! its output · !* any other output · θ silence";
  return el("div", "tree", el("p", "muted", legend), having(el("div", "", picture), { tabindex: 0 }));
}

/**
 * @param {string} verdict
 * @param {number} x
 * @param {number} y
 */
function verdictLeaf(verdict, x, y) {
  return [
    shape("rect", { class: `leaf-${verdict}`, x, y: y - 9, width: 92, height: 18, rx: 9 }),
    shape("text", { class: `leaf leaf-${verdict}`, x: x + 46, y: y + 4 }, verdict),
  ];
}

/**
 * @param {Transition} transition
 * @param {number} x
 * @param {number} y
 */
function eventText([event, labels], x, y) {
  const kind = labels.includes("mock") ? "mock" : event.startsWith("?") ? "input" : "output";
  const marks = labels.length > 0 ? ` {${labels.join(", ")}}` : "";
  const letters = [...event];
  const room = TREE.letters - marks.length;
  const text = shape("text", { class: `event ${kind}`, x: kind === "mock" ? x + 20 : x, y });
  const shown = letters.length > room ? `${letters.slice(0, room).join("")}…` : event;
  text.append(shape("title", {}, event), shape("tspan", {}, shown), shape("tspan", { class: "aside" }, marks));
  return text;
}

/** @param {Trees} trees */
function showCases({ cases, states, left_out }) {
  if (cases.length === 0) return hideSection("cases");
  const stateTexts = states.map((transitions) => transitions[0][0].toLowerCase());
  const search = field("case-search");
  let limit = CASES_AT_ONCE;
  const more = byId("more-cases");

  function update() {
    const matches = matcher(search.value);
    const found = cases.filter(
      ({ name, service, path, tree }) =>
        !search.value || matches([name, service, path].join(" ").toLowerCase() + tree.map(([index]) => stateTexts[index])),
    );
    byId("case-list").replaceChildren(...found.slice(0, limit).map((own) => caseRow(own, states)));
    byId("cases-shown").textContent = shownOf(Math.min(limit, found.length), cases.length);
    more.hidden = found.length <= limit;
  }

  search.addEventListener("input", () => {
    limit = CASES_AT_ONCE;
    update();
  });
  more.addEventListener("click", () => {
    limit *= 4;
    update();
  });
  if (left_out > 0) {
    byId("cases").append(el("p", "muted", `${NUMBERS.format(left_out)} more do not fit on this page; they are under scenarios/.`));
  }
  update();
}

/**
 * @param {Case} testCase
 * @param {Transition[][]} states
 */
function caseRow({ name, service, path, steps, tree }, states) {
  const summary = [
    el("span", "what", el("b", "", name), el("small", "muted", path)),
    service && el("code", "muted", service),
    el("span", "muted", steps === 1 ? "1 step" : `${NUMBERS.format(steps)} steps`),
  ];
  return lazy("case", summary, () => drawTree(tree, states));
}
