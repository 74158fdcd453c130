// Progress over time: a small plot for each total, since their scales have nothing in common.

const PLOT = { width: 340, height: 150, left: 46, right: 330, top: 10, bottom: 126 };
const COMPACT = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });

/**
 * @param {string} tag
 * @param {Record<string, string | number>} attributes
 * @param {string} [text]
 */
function shape(tag, attributes, text = "") {
  const node = having(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes);
  node.textContent = text;
  return node;
}

/** @param {number} seconds */
function clock(seconds) {
  return seconds < 120 ? `${COMPACT.format(seconds)} s` : `${COMPACT.format(seconds / 60)} min`;
}

/** @param {RunReport} report */
function showProgress({ timeline, operations, coverage }) {
  if (coverage) {
    byId("plots").append(
      plot("Lines covered", timeline, "lines", coverage.lines.total),
      plot("Branches covered", timeline, "branches", coverage.branches.total),
    );
  }
  byId("plots").append(
    plot("Operations that succeeded", timeline, "succeeded", operations.length),
    plot("Findings", timeline, "findings", 0),
    plot("Requests", timeline, "requests", 0),
  );
}

/**
 * @param {string} title
 * @param {Point[]} points At least one.
 * @param {Exclude<keyof Point, "seconds">} key
 * @param {number} goal The value that the axis reaches at least.
 */
function plot(title, points, key, goal) {
  const { width, height, left, right, top, bottom } = PLOT;
  const last = points[points.length - 1];
  const total = (/** @type {Point} */ point) => point[key] ?? 0;
  const most = Math.max(goal, total(last), 1);
  const x = (/** @type {number} */ seconds) => left + ((right - left) * seconds) / (last.seconds || 1);
  const y = (/** @type {number} */ value) => bottom - ((bottom - top) * value) / most;
  // Counts of operations and findings rise in steps; requests flow.
  const segments = points.map((point) =>
    key === "requests" ? `L${x(point.seconds)} ${y(total(point))}` : `H${x(point.seconds)}V${y(total(point))}`,
  );
  const line = `M${left} ${bottom}${segments.join("")}`;
  const reached = points.find((point) => total(point) === total(last)) ?? last;
  const label = `${title}: ${NUMBERS.format(total(last))} after ${clock(reached.seconds)}`;

  const picture = shape("svg", { viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": label });
  for (const value of new Set([0, Math.round(most / 2), most])) {
    picture.append(
      shape("path", { class: "grid", d: `M${left} ${y(value)}H${right}` }),
      shape("text", { x: left - 8, y: y(value) + 4, "text-anchor": "end" }, COMPACT.format(value)),
    );
  }
  ["start", "middle", "end"].forEach((side, index) => {
    const place = { x: left + ((right - left) * index) / 2, y: height - 5, "text-anchor": side };
    picture.append(shape("text", place, clock((last.seconds * index) / 2)));
  });
  const dot = shape("circle", { r: 3.5 });
  picture.append(shape("path", { class: "area", d: `${line}V${bottom}Z` }), shape("path", { class: "line", d: line }), dot);

  const readout = el("span", "muted");
  const select = (/** @type {Point} */ point) => {
    having(dot, { cx: x(point.seconds), cy: y(total(point)) });
    readout.textContent = `${NUMBERS.format(total(point))} at ${clock(point.seconds)}`;
  };
  picture.addEventListener("pointermove", (event) => {
    const box = picture.getBoundingClientRect();
    const at = ((event.clientX - box.left) * width) / box.width;
    select(points.find((point) => x(point.seconds) >= at) ?? last);
  });
  picture.addEventListener("pointerleave", () => select(last));
  select(last);
  return el("figure", "card", el("figcaption", "", el("b", "", title), readout), picture);
}
