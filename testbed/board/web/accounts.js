// The views of logging in, settings and administration.

import { api, button, el, field, form, go, keepToken, refresh, tabs, tell } from "./parts.js";

const credentials = () => [field("Name", "username"), field("Password", "password", "password")];

export function login() {
  const logIn = form("Log in", credentials(), async (values) => {
    /** @type {{ token: string }} */
    const { token } = await api("POST", "/login", values);
    keepToken(token);
    go("/boards");
  });
  return [el("h1", {}, "Log in"), logIn];
}

export function signup() {
  const signUp = form("Sign up", credentials(), async (values) => {
    await api("POST", "/signup", values);
    go("/login");
  });
  return [el("h1", {}, "Sign up"), signUp];
}

export async function logOut() {
  await api("POST", "/logout");
  keepToken(null);
  go("/");
}

async function preferences() {
  /** @type {{ theme: string, digest: boolean }} */
  const own = await api("GET", "/preferences");
  const theme = el("select", { name: "theme" }, el("option", {}, "light"), el("option", {}, "dark"));
  const digest = el("input", { name: "digest", type: "checkbox" });
  [theme.value, digest.checked] = [own.theme, own.digest];
  const save = async () => {
    await api("PUT", "/preferences", { theme: theme.value, digest: digest.checked });
    tell("Saved");
  };
  return [form("Save", [el("label", {}, "Theme ", theme), el("label", {}, digest, " Weekly digest")], save)];
}

function account() {
  const change = form("Change", [field("New password", "password", "password")], async (values) => {
    await api("PUT", "/me/password", values);
    tell("Changed");
  });
  // Its text does not say what it does, so only the call gives it away.
  const leave = button("I am done here", async () => {
    if (!confirm("Really?")) return;
    await api("DELETE", "/me");
    keepToken(null);
    go("/");
  });
  return [change, leave];
}

export async function settings() {
  return [el("h1", {}, "Settings"), ...(await tabs({ preferences, account }))];
}

async function users() {
  /** @type {{ id: number, username: string }[]} */
  const all = await api("GET", "/admin/users");
  const remove = (/** @type {number} */ id) => api("DELETE", `/admin/users/${id}`).then(refresh);
  return [el("ul", {}, ...all.map(({ id, username }) => el("li", {}, `${username} `, button("Remove", () => remove(id)))))];
}

async function audit() {
  /** @type {{ day: string, entry: string }[]} */
  const entries = await api("GET", "/admin/audit");
  return [el("dl", {}, ...entries.flatMap(({ day, entry }) => [el("dt", {}, day), el("dd", {}, entry)]))];
}

function news() {
  const text = el("label", {}, "Text ", el("textarea", { name: "text", required: "" }));
  return [form("Publish", [text], (values) => api("POST", "/admin/news", values).then(() => go("/")))];
}

export async function admin() {
  return [el("h1", {}, "Administration"), ...(await tabs({ users, audit, news }))];
}
