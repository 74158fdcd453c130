// The views of boards and cards. Each offers its controls in another way that hides them from plain HTTP.

import { api, button, el, field, form, go, link, on, refresh } from "./parts.js";

/** @typedef {{ id: number, board_id: number, title: string, points: number, done: boolean }} Card */
/** @typedef {{ id: number, title: string, cards: Card[] }} Board */

/** Tiles that have only a listener, and a form that a button brings up. */
export async function boards() {
  /** @type {Board[]} */
  const own = await api("GET", "/boards");
  const tiles = own.map(({ id, title }) => on(el("div", { class: "tile" }, title), "click", () => go(`/boards/${id}`)));
  const create = form("Create", [field("Title", "title")], async (values) => {
    /** @type {Board} */
    const { id } = await api("POST", "/boards", values);
    go(`/boards/${id}`);
  });
  const offer = button("New board", () => offer.replaceWith(create));
  return [el("h1", {}, "Your boards"), el("div", {}, ...tiles), offer];
}

/**
 * Items whose one listener is on their list.
 * @param {Card[]} cards
 */
function cardList(cards) {
  const items = cards.map(({ id, title }) => el("li", { class: "card", "data-card": String(id) }, title));
  return on(el("ul", {}, ...items), "click", ({ target }) => {
    if (target instanceof HTMLElement && target.dataset.card) go(`/cards/${target.dataset.card}`);
  });
}

/**
 * Fields with neither a form nor names, a prompt and a confirmation.
 * @param {string} id
 */
export async function board(id) {
  const path = `/boards/${id}`;
  /** @type {Board} */
  const own = await api("GET", path);
  const title = el("input", { placeholder: "Title of a new card" });
  const points = el("input", { type: "number", min: "0", "aria-label": "Points" });
  const add = button("Add card", async () => {
    await api("POST", `${path}/cards`, { title: title.value, points: points.valueAsNumber });
    refresh();
  });
  const rename = button("Rename", async () => {
    const name = prompt("The new title");
    if (name) await api("PATCH", path, { title: name }).then(refresh);
  });
  const remove = button("Delete board", async () => {
    if (confirm("Delete it with all its cards?")) await api("DELETE", path).then(() => go("/boards"));
  });
  return [el("h1", {}, own.title), cardList(own.cards), el("p", {}, title, points, add), el("p", {}, rename, remove)];
}

/**
 * A checkbox that saves itself, a part that loads on demand, and a delete button without words.
 * @param {string} id
 */
export async function card(id) {
  const path = `/cards/${id}`;
  /** @type {Card} */
  const own = await api("GET", path);
  const done = on(el("input", { type: "checkbox" }), "change", () => api("PATCH", path, { done: !own.done }).then(refresh));
  done.checked = own.done;
  const more = on(el("span", {}, "Show history"), "click", async () => {
    /** @type {string[]} */
    const entries = await api("GET", `${path}/history`);
    more.replaceWith(el("ol", {}, ...entries.map((entry) => el("li", {}, entry))));
  });
  const back = `/boards/${own.board_id}`;
  const remove = button("✕", () => api("DELETE", path).then(() => go(back)));
  return [
    el("h1", {}, own.title),
    el("label", {}, done, ` Done (${own.points} points)`),
    el("div", {}, more),
    el("p", {}, remove, link(back, "Back to the board")),
  ];
}

export function search() {
  const results = el("div", {});
  const find = form("Search", [field("Words", "q", "search")], async ({ q }) => {
    results.replaceChildren(cardList(await api("GET", `/search?q=${encodeURIComponent(String(q))}`)));
  });
  return [el("h1", {}, "Search your cards"), find, results];
}
