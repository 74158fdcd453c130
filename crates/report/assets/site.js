// What a crawl saw: the map of each visitor, and the table of visitors against pages.

/** Rows of a map that are open at first, children shown at first, and the deepest indentation. */
const MAP = { rows: 60, children: 25, depth: 8 };
const ROWS_AT_ONCE = 100;

/** @param {SiteMap} map */
function visitorName({ user }) {
  return user ?? "Anonymous";
}

/** @param {Site | null} site */
function showSite(site) {
  if (!site || site.maps.length === 0) return ["site", "reach"].forEach(hideSection);
  let draw = () => {};
  const chips = site.maps.map((map, index) =>
    button("chip", () => choose(index), visitorName(map), el("small", "muted", ` ${NUMBERS.format(map.pages.length + map.left_out)}`)),
  );
  /** @param {number} index */
  function choose(index) {
    chips.forEach((chip, own) => chip.setAttribute("aria-pressed", String(own === index)));
    draw = mapView(/** @type {Site} */ (site).maps[index]);
    draw();
  }
  byId("visitors").append(...chips);
  field("map-search").addEventListener("input", () => draw());
  const sizes = site.maps.map(({ pages }) => pages.length);
  choose(sizes.indexOf(Math.max(...sizes)));
  showReach(site);
}

/**
 * Gives the function that draws a map. Only the open rows exist, so the size of the site costs little.
 * @param {SiteMap} map
 */
function mapView({ pages, complete, left_out }) {
  const root = pages.length;
  /** @type {number[][]} */
  const children = Array.from({ length: root + 1 }, () => []);
  pages.forEach(([parent], index) => children[parent ?? root].push(index));
  const below = children.map(() => 0);
  for (let index = root - 1; index >= 0; index--) below[pages[index][0] ?? root] += below[index] + 1;
  /** How many children each page shows. */
  const open = children.map(() => 0);
  for (let waiting = [root], rows = 0; waiting.length > 0; ) {
    const index = /** @type {number} */ (waiting.shift());
    const first = children[index].slice(0, MAP.children);
    if (rows + first.length > MAP.rows) continue;
    open[index] = first.length;
    rows += first.length;
    waiting.push(...first);
  }

  /**
   * @param {number} index
   * @param {number} count
   */
  function unfold(index, count) {
    open[index] = count;
    // A chain of only children, as in paging, opens some way at once.
    for (let at = index, steps = 0; count > 0 && children[at].length === 1 && steps < MAP.children; steps++) {
      open[at] = 1;
      at = children[at][0];
    }
    draw();
    document.getElementById(`page-${index}`)?.focus({ preventScroll: true });
  }

  function treeRows() {
    const rows = [];
    /** @type {[number, number, boolean][]} A page, its depth, and whether this is the place after its children. */
    const stack = [[root, -1, false]];
    for (let next = stack.pop(); next; next = stack.pop()) {
      const [index, depth, after] = next;
      const hidden = children[index].length - open[index];
      if (after) {
        const more = button("link", () => unfold(index, open[index] * 4), `${NUMBERS.format(hidden)} more`);
        rows.push(atDepth(el("li", "", el("span", "fold"), more), depth + 1));
        continue;
      }
      if (index !== root) {
        const fold = button("fold", () => unfold(index, open[index] ? 0 : MAP.children));
        having(fold, { id: `page-${index}`, "aria-expanded": String(open[index] > 0), "aria-label": "Pages reached from here" });
        rows.push(atDepth(pageRow(pages[index], below[index] > 0 && fold, open[index] ? 0 : below[index]), depth));
      }
      if (open[index] > 0 && hidden > 0) stack.push([index, depth, true]);
      for (const child of children[index].slice(0, open[index]).reverse()) stack.push([child, depth + 1, false]);
    }
    return rows;
  }

  function draw() {
    const query = field("map-search").value;
    const matches = matcher(query);
    const found = query ? pages.filter(([, url, title]) => matches(`${url} ${title}`.toLowerCase())) : pages;
    const rows = query ? found.slice(0, ROWS_AT_ONCE).map((page) => pageRow(page, false, 0)) : treeRows();
    byId("map").replaceChildren(rows.length > 0 ? el("ul", "", ...rows) : el("p", "empty", "No page."));
    byId("map-shown").textContent = shownOf(found.length, pages.length + left_out);
    const notes = [
      query && found.length > ROWS_AT_ONCE && `These are the first ${ROWS_AT_ONCE} that match.`,
      !complete && "The run ended before this visitor had seen everything.",
      left_out > 0 && `${NUMBERS.format(left_out)} more pages do not fit here; they are in site.json.`,
    ];
    byId("map-note").textContent = notes.filter(Boolean).join(" ");
  }
  return draw;
}

/**
 * @param {HTMLElement} row
 * @param {number} depth
 */
function atDepth(row, depth) {
  row.style.setProperty("--depth", String(Math.min(depth, MAP.depth)));
  return row;
}

/**
 * @param {MapPage} page
 * @param {Child} fold
 * @param {number} folded How many pages it hides.
 */
function pageRow([, url, title, status, kind, text], fold, folded) {
  const way = kind !== "typed" && el("small", "way muted", kind, text && ` “${text}”`);
  const count = folded > 0 && el("span", "count", `+${NUMBERS.format(folded)}`);
  const what = el("span", "page", el("code", "", url), el("span", "muted", title), status >= 300 && statusBadge(status), count);
  return el("li", "", fold || el("span", "fold"), what, way);
}

/** @param {Reach | null} reach */
function isReached(reach) {
  return reach !== null && reach.statuses.some((status) => status < 400);
}

/** @param {Reach | null} reach */
function reachCell(reach) {
  if (!reach) return el("td", "muted", having(el("span", "", "–"), { role: "img", "aria-label": "not reached" }));
  if (reach.statuses.length === 0) return el("td", "muted", having(el("span", "", "→"), { role: "img", "aria-label": "redirected" }));
  if (!isReached(reach)) return el("td", "", ...reach.statuses.map((status) => statusBadge(status)));
  const tick = having(el("b", "tick", "✓"), { role: "img", "aria-label": "reached" });
  return el("td", "", tick, reach.pages > 1 && el("small", "", ` ×${NUMBERS.format(reach.pages)}`));
}

/** @param {Site} site */
function showReach({ maps, rows, left_out }) {
  const [search, onlySome, more, body] = [field("reach-search"), byId("only-some"), byId("more-reach"), el("tbody")];
  // That the anonymous visitor sees less is no news where several users can be compared.
  const compared = maps.flatMap(({ user }, index) => (user !== null || maps.length <= 2 ? [index] : []));
  const differs = (/** @type {ReachRow} */ { cells }) => new Set(compared.map((index) => isReached(cells[index]))).size > 1;
  let limit = ROWS_AT_ONCE;

  function update() {
    const matches = matcher(search.value);
    const found = rows.filter((row) => (!isPressed(onlySome) || differs(row)) && matches(`${row.operation} ${row.title}`.toLowerCase()));
    const drawn = found.slice(0, limit).map(({ operation, title, cells }) => {
      const head = having(el("th", "", operationName(operation), title && el("small", "", title)), { scope: "row" });
      return el("tr", "", head, ...cells.map(reachCell));
    });
    body.replaceChildren(...drawn);
    byId("reach-shown").textContent = shownOf(drawn.length, rows.length + left_out);
    more.hidden = found.length <= limit;
  }

  search.addEventListener("input", () => {
    limit = ROWS_AT_ONCE;
    update();
  });
  onlySome.hidden = maps.length < 2;
  onlySome.addEventListener("click", () => {
    onlySome.setAttribute("aria-pressed", String(!isPressed(onlySome)));
    update();
  });
  more.addEventListener("click", () => {
    limit *= 4;
    update();
  });
  const heads = ["Page, form or call", ...maps.map(visitorName)].map((title) => having(el("th", "", title), { scope: "col" }));
  byId("reach-table").append(el("table", "", el("thead", "", el("tr", "", ...heads)), body));
  update();
}
