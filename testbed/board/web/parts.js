// What the views are made of: elements, forms, routes and calls to the API.

/** @typedef {Node | string | false} Child */
/** @typedef {{ username: string, admin: boolean }} Me */

const TOKEN = "board.token";

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, string>} attributes
 * @param {...Child} children
 */
export function el(tag, attributes, ...children) {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children.filter((child) => child !== false));
  return node;
}

/** @param {string} route */
export function go(route) {
  history.pushState(null, "", route);
  dispatchEvent(new PopStateEvent("popstate"));
}

export function refresh() {
  dispatchEvent(new PopStateEvent("popstate"));
}

/** @param {string} message */
export function tell(message) {
  document.querySelector("[role=alert]")?.replaceChildren(message);
}

/**
 * @template {HTMLElement} T
 * @param {T} node
 * @param {string} type
 * @param {(event: Event) => unknown} action
 */
export function on(node, type, action) {
  node.addEventListener(type, async (event) => {
    event.preventDefault();
    try {
      await action(event);
    } catch (error) {
      tell(error instanceof Error ? error.message : String(error));
    }
  });
  return node;
}

/**
 * @param {string} route
 * @param {string} text
 */
export function link(route, text) {
  return on(el("a", { href: route }, text), "click", () => go(route));
}

/**
 * @param {string} text
 * @param {(event: Event) => unknown} action
 */
export function button(text, action) {
  return on(el("button", { type: "button" }, text), "click", action);
}

/**
 * @param {string} label
 * @param {string} name
 */
export function field(label, name, type = "text") {
  return el("label", {}, `${label} `, el("input", { name, type, required: "" }));
}

/**
 * @param {string} submit The text of its button.
 * @param {Child[]} fields
 * @param {(values: Record<string, unknown>) => unknown} action
 */
export function form(submit, fields, action) {
  const node = el("form", {}, ...fields, el("button", {}, submit));
  return on(node, "submit", () => action(Object.fromEntries(new FormData(node))));
}

/**
 * Tabs whose routes are in the fragment. The first is shown for any other fragment.
 * @param {Record<string, () => Promise<Child[]> | Child[]>} views
 */
export async function tabs(views) {
  const names = Object.keys(views);
  const shown = names.find((name) => location.hash === `#/${name}`) ?? names[0];
  return [el("nav", {}, ...names.map((name) => el("a", { href: `#/${name}` }, name))), ...(await views[shown]())];
}

export function hasToken() {
  return localStorage.getItem(TOKEN) !== null;
}

/** @param {string | null} token */
export function keepToken(token) {
  if (token) localStorage.setItem(TOKEN, token);
  else localStorage.removeItem(TOKEN);
}

/**
 * @template T
 * @param {string} method
 * @param {string} path
 * @param {object} [body]
 * @returns {Promise<T>}
 */
export async function api(method, path, body) {
  const headers = new Headers(body ? { "Content-Type": "application/json" } : {});
  if (hasToken()) headers.set("Authorization", `Bearer ${localStorage.getItem(TOKEN)}`);
  const response = await fetch(`/api${path}`, { method, headers, body: JSON.stringify(body) });
  const answer = response.status === 204 ? null : await response.json();
  if (response.status === 401) keepToken(null);
  if (!response.ok) throw new Error(answer.error);
  return answer;
}
