// Signing in, the choice of page, and keeping that page live.

import { call, follow, pause, session } from "./api.js";
import { empty, field, fill, form, h, state, toast } from "./dom.js";
import { hostsPage } from "./hosts.js";
import { jobPage } from "./job.js";
import { jobsPage } from "./jobs.js";
import { overviewPage } from "./overview.js";
import { policyPage } from "./policy.js";
import { submitPage } from "./submit.js";

const main = document.querySelector("main");
const [pulse, user, theme, leave] = ["pulse", "user", "theme", "leave"].map((id) => document.getElementById(id));

class Page {
  constructor(query) {
    this.query = new URLSearchParams(query);
    this.ending = new AbortController();
    this.signal = this.ending.signal;
    this.watchers = [];
    this.trouble = h("p.trouble", { role: "alert" });
  }

  get(path, query) {
    return call(path, { query, signal: this.signal });
  }

  show(title, ...content) {
    document.title = `${title} · Nightjar`;
    main.replaceChildren(this.trouble, ...content.filter(Boolean));
  }

  // Loads now, and again on news that it wants, but at most once a `gap`. What it returns loads at once.
  live(load, wants = () => true, gap = 1000) {
    let isDue = false;
    let isBusy = false;
    let wake = () => {};
    const run = async () => {
      isDue = true;
      if (isBusy) return;
      for (isBusy = true; isDue && !this.signal.aborted;) {
        isDue = false;
        const rest = Promise.race([
          pause(gap),
          new Promise((resolve) => {
            wake = resolve;
          }),
        ]);
        await load().then(
          () => this.trouble.replaceChildren(),
          (error) => {
            this.trouble.textContent = error.message;
          },
        );
        await rest;
      }
      isBusy = false;
    };
    this.watchers.push(
      (change) => ((change && change.everything) || wants(change || { jobs: [], idle: true })) && run(),
    );
    run();
    return () => {
      wake();
      run();
    };
  }
}

let page = new Page();
let news = new AbortController();

function turnTo(query) {
  page.ending.abort();
  return (page = new Page(query));
}

function route() {
  const [path, query] = location.hash.slice(1).split("?");
  const [, section = "", id] = path.split("/");
  const show = {
    "": overviewPage,
    jobs: id ? jobPage : jobsPage,
    submit: submitPage,
    hosts: hostsPage,
    policy: policyPage,
  }[section];
  for (const link of document.querySelectorAll("nav a")) {
    link.ariaCurrent = link.hash === `#/${section === "submit" ? "jobs" : section}` ? "page" : null;
  }
  if (show) show(turnTo(query), id);
  else turnTo().show("Not found", empty("There is no such page."));
}

// A hidden tab gives up its connection, of which a browser has only six for each site.
function listen() {
  news.abort();
  if (document.hidden || !session.user) return;
  news = new AbortController();
  follow(
    news.signal,
    (change) => page.watchers.forEach((watcher) => watcher(change)),
    (isLive) => fill(pulse, isLive ? state("succeeded", "Live") : state("failed", "Reconnecting")),
  );
}

function showAccount(details) {
  Object.assign(session, details);
  user.textContent = session.user ? session.user + (session.read_only ? " (read-only)" : "") : "";
  leave.hidden = document.querySelector("nav").hidden = !session.user;
  pulse.replaceChildren();
  listen();
}

function askToSignIn(reason) {
  showAccount({ user: null });
  const token = h("input.code", { type: "password", autocomplete: "off", required: true, name: "token" });
  turnTo().show(
    "Sign in",
    h(
      "section.card.narrow",
      h("h1", "Sign in"),
      h("p.trouble", reason),
      h("p", "Run ", h("code", "nightjar web"), " on a host of the cluster, and open the link that it prints."),
      form("Sign in", () => enter(token.value.trim()), field("Or paste a token", "from nightjar token create", token)),
    ),
  );
}

async function enter(token) {
  if (!/^\w+$/.test(token)) throw new Error("A token has only letters, digits and underscores.");
  const details = await call("session", { token });
  session.token = token;
  showAccount(details);
  route();
}

async function start() {
  const [, code] = location.hash.split("#code=");
  if (code) history.replaceState(null, "", "#/");
  try {
    const token = code ? (await call("session", { method: "POST", token: code })).token : session.token;
    if (code) localStorage["nightjar-issued"] = token;
    await (token ? enter(token) : askToSignIn());
  } catch (error) {
    if (code && session.token) return start();
    askToSignIn(
      error.status !== 401
        ? error.message
        : code
          ? "That link has been used, or has expired."
          : "You have been signed out.",
    );
  }
}

function setTheme(name) {
  document.documentElement.dataset.theme = name;
  theme.textContent = name === "dark" ? "Light" : "Dark";
  page.watchers.forEach((watcher) => watcher({ everything: true }));
}

session.onEnd = () => {
  session.token = null;
  askToSignIn("You have been signed out.");
};
// A pasted token may be in use elsewhere, so only the console's own is revoked.
leave.onclick = async () => {
  if (session.token === localStorage["nightjar-issued"])
    await call("session", { method: "DELETE" }).catch(() =>
      toast("This browser has forgotten its token, but could not revoke it. See nightjar token revoke."),
    );
  localStorage.removeItem("nightjar-issued");
  session.token = null;
  askToSignIn();
};
theme.onclick = () => setTheme((localStorage["nightjar-theme"] = theme.textContent.toLowerCase()));
document.addEventListener("visibilitychange", listen);
addEventListener("hashchange", () => {
  if (location.hash.startsWith("#code=") || !session.user) start();
  else route();
  main.focus({ preventScroll: true });
  scrollTo(0, 0);
});
addEventListener("keydown", (event) => {
  const search = document.querySelector("input[type=search]");
  if (event.key !== "/" || !search || event.target.matches("input, textarea, select")) return;
  event.preventDefault();
  search.focus();
});
setTheme(localStorage["nightjar-theme"] || (matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light"));
start();
