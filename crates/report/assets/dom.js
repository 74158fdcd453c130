// Small builders for the page. A string always becomes a text node, never markup.

/** @type {Severity[]} */
const SEVERITIES = ["critical", "high", "medium", "low", "info"];
const NUMBERS = new Intl.NumberFormat("en");

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string} [classes]
 * @param {...Child} children
 */
function el(tag, classes, ...children) {
  const node = document.createElement(tag);
  if (classes) node.className = classes;
  for (const child of children) {
    if (child) node.append(child);
  }
  return node;
}

/**
 * @template {Element} T
 * @param {T} node
 * @param {Record<string, string | number>} attributes
 */
function having(node, attributes) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, String(value));
  return node;
}

/** @param {string} id */
function byId(id) {
  const node = document.getElementById(id);
  if (!node) throw new Error(`the page lacks #${id}`);
  return node;
}

/** @param {string} id */
function field(id) {
  return /** @type {HTMLInputElement | HTMLSelectElement} */ (byId(id));
}

/**
 * Takes a section that has nothing to show off the page, with its link.
 * @param {string} id
 */
function hideSection(id) {
  byId(id).hidden = true;
  document.querySelector(`nav a[href="#${id}"]`)?.remove();
}

/** @param {Element} toggle */
function isPressed(toggle) {
  return toggle.getAttribute("aria-pressed") === "true";
}

/**
 * @param {string} classes
 * @param {() => void} action
 * @param {...Child} children
 */
function button(classes, action, ...children) {
  const node = having(el("button", classes, ...children), { type: "button" });
  node.addEventListener("click", action);
  return node;
}

/**
 * A disclosure whose content is built when it is first opened.
 * @param {string} classes
 * @param {Child[]} summary
 * @param {() => Node} content
 */
function lazy(classes, summary, content) {
  const node = el("details", classes, el("summary", "", ...summary));
  node.addEventListener("toggle", () => node.append(content()), { once: true });
  return node;
}

/** @param {Severity} severity */
function severityBadge(severity) {
  return el("span", `badge ${severity}`, severity);
}

/**
 * @param {string | number} status
 * @param {...Child} rest
 */
function statusBadge(status, ...rest) {
  return el("span", `status s${String(status).charAt(0)}`, el("b", "", String(status)), ...rest);
}

/** @param {string} name A method and a path. */
function operationName(name) {
  const end = name.indexOf(" ") + 1;
  return el("code", "operation", el("b", "", name.slice(0, end)), name.slice(end));
}

/**
 * A test of whether a text in lower case holds every word of a query.
 * @param {string} query
 * @returns {(text: string) => boolean}
 */
function matcher(query) {
  const words = query.toLowerCase().split(/\s+/);
  return (text) => words.every((word) => text.includes(word));
}

/**
 * @param {number} shown
 * @param {number} total
 */
function shownOf(shown, total) {
  return (shown === total ? "" : `${NUMBERS.format(shown)} of `) + NUMBERS.format(total);
}

/**
 * A closed list of notes, or nothing if there are none.
 * @template T
 * @param {string} title
 * @param {string} meaning
 * @param {T[]} items
 * @param {(item: T) => Child[]} describe
 */
function noteList(title, meaning, items, describe) {
  if (items.length === 0) return "";
  const summary = [el("b", "", title), el("span", "count", NUMBERS.format(items.length)), el("span", "muted", meaning)];
  const node = lazy("card notes", summary, () => {
    const list = el("ul");
    for (const item of items) list.append(el("li", "", ...describe(item)));
    return list;
  });
  node.open = items.length <= 8;
  return node;
}
