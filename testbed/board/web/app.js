// The router and the menu.

import { admin, logOut, login, settings, signup } from "./accounts.js";
import { board, boards, card, search } from "./boards.js";
import { api, button, el, hasToken, link, tabs } from "./parts.js";

/** @typedef {import("./parts.js").Child} Child */
/** @typedef {import("./parts.js").Me} Me */

/** @type {[RegExp, "visitor" | "member" | "admin", (id: string) => Promise<Child[]> | Child[]][]} */
const ROUTES = [
  [/^\/$/, "visitor", home],
  [/^\/login$/, "visitor", login],
  [/^\/signup$/, "visitor", signup],
  [/^\/help$/, "visitor", help],
  [/^\/boards$/, "member", boards],
  [/^\/boards\/(\d+)$/, "member", board],
  [/^\/cards\/(\d+)$/, "member", card],
  [/^\/search$/, "member", search],
  [/^\/settings$/, "member", settings],
  [/^\/admin$/, "admin", admin],
];

async function home() {
  /** @type {{ text: string }[]} */
  const news = await api("GET", "/news");
  return [el("h1", {}, "News"), el("ul", {}, ...news.map(({ text }) => el("li", {}, text)))];
}

async function help() {
  const start = () => [el("p", {}, "Log in, make a board, and add a card for each thing to do.")];
  const shortcuts = () => [el("p", {}, el("kbd", {}, "Enter"), " sends the form that has the focus.")];
  return [el("h1", {}, "Help"), ...(await tabs({ start, shortcuts }))];
}

/** @param {Me | null} me */
function menu(me) {
  const own = me
    ? [link("/boards", "Boards"), link("/search", "Search"), link("/settings#/preferences", "Settings")]
    : [link("/login", "Log in"), link("/signup", "Sign up")];
  const forAdmins = Boolean(me?.admin) && link("/admin#/users", "Administration");
  return el("nav", {}, link("/", "News"), ...own, forAdmins, link("/help#/start", "Help"), me !== null && button("Log out", logOut));
}

/** @param {Me | null} me */
async function view(me) {
  for (const [pattern, role, draw] of ROUTES) {
    const match = pattern.exec(location.pathname);
    if (!match) continue;
    if (role !== "visitor" && !me) return login();
    if (role !== "admin" || me?.admin) return draw(match[1]);
  }
  return [el("h1", {}, "No such page")];
}

let latest = 0;

async function show() {
  const turn = ++latest;
  /** @type {Me | null} */
  const me = hasToken() ? await api("GET", "/me").catch(() => null) : null;
  const content = await view(me).catch((error) => [el("h1", {}, error.message)]);
  if (turn !== latest) return;
  document.body.replaceChildren(menu(me), el("p", { role: "alert" }), el("main", {}, ...content));
  document.title = `${document.querySelector("h1")?.textContent} · Board`;
}

addEventListener("popstate", show);
show();
