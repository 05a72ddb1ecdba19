// Elements are built from text, and never from markup, so nothing that a user wrote can run.

const handlers = ["onclick", "oninput", "onchange", "onsubmit"];
const nodesOf = (children) =>
  children
    .flat(Infinity)
    .filter((child) => child || child === 0)
    .map((child) => (child instanceof Node ? child : new Text(child)));

// As in h("td.number.faint", { title: "…" }, "text"). The attributes may be left out.
export function h(selector, ...rest) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes.filter(Boolean));
  const attributes = rest[0] && rest[0].constructor === Object ? rest.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (name === "style") element.style.cssText = value;
    else if (handlers.includes(name)) element[name] = value;
    else if (value || value === 0) element.setAttribute(name, value === true ? "" : value);
  }
  element.append(...nodesOf(rest));
  return element;
}

// Changes only what differs, so that focus, selection and scrolling outlast an update.
export function fill(parent, ...children) {
  const wanted = nodesOf(children);
  while (parent.childNodes.length > wanted.length) parent.lastChild.remove();
  wanted.forEach((node, index) => {
    const old = parent.childNodes[index];
    if (!old) return parent.append(node);
    if (old.nodeName !== node.nodeName || (old.dataset && old.dataset.key !== node.dataset.key))
      return old.replaceWith(node);
    if (old instanceof Text) return old.data === node.data || (old.data = node.data);
    for (const name of new Set([...old.getAttributeNames(), ...node.getAttributeNames()])) {
      if (old.getAttribute(name) === node.getAttribute(name)) continue;
      if (name === "style") old.style.cssText = node.style.cssText;
      else node.hasAttribute(name) ? old.setAttribute(name, node.getAttribute(name)) : old.removeAttribute(name);
    }
    for (const name of handlers) old[name] = node[name];
    return fill(old, [...node.childNodes]);
  });
}

let toastTimer;
export function toast(message) {
  const box = document.getElementById("toast");
  box.textContent = message;
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => box.replaceChildren(), 6000);
}

export function button(label, action, kind = "") {
  const onclick = async () => {
    try {
      await action();
    } catch (error) {
      toast(error.message);
    }
  };
  return h(`button.${kind}`, { type: "button", onclick }, label);
}

// Shows what goes wrong beside its button, and keeps what was typed.
export function form(label, action, ...fields) {
  const trouble = h("p.trouble", { role: "alert" });
  const send = h("button.primary", label);
  const onsubmit = async (event) => {
    event.preventDefault();
    send.disabled = true;
    trouble.textContent = "";
    await action().catch((error) => {
      trouble.textContent = error.message;
    });
    send.disabled = false;
  };
  return h("form.stack", { onsubmit }, fields, trouble, h("div.bar", send));
}

// What is typed outlasts a visit to another page, and signing in again, for as long as the tab does.
export function remembered(control) {
  const key = `nightjar-typed-${control.name}`;
  if (sessionStorage[key]) control.value = sessionStorage[key];
  control.addEventListener("input", () => sessionStorage.setItem(key, control.value));
  return control;
}

// Gives whether the user agreed.
export function confirmed(question, verb, ...fields) {
  const dialog = h(
    "dialog",
    { "aria-label": question },
    h(
      "form.card",
      {
        onsubmit: (event) => {
          event.preventDefault();
          dialog.close("yes");
        },
      },
      h("h2", question),
      fields,
      h(
        "div.bar",
        button("Cancel", () => dialog.close(), "end"),
        h("button.primary", verb),
      ),
    ),
  );
  document.body.append(dialog);
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.onclose = () => {
      dialog.remove();
      resolve(dialog.returnValue === "yes");
    };
  });
}

export const card = (title, tools, ...content) =>
  h("section.card", h("div.bar", h("h2", title), h("div.bar.end", tools)), content);
export const field = (label, hint, control) =>
  h("label.field", h("span", label, " ", h("span.faint.small", hint)), control);
export const empty = (...words) => h("p.empty", words);
// Shows what is between backticks as code.
export const prose = (text) => text.split("`").map((part, index) => (index % 2 === 1 ? h("code", part) : part));
export const state = (name, label = name) => h(`span.state.${name}`, label);

export function select(label, options, onchange, chosen) {
  return h(
    "select",
    { "aria-label": label, onchange },
    options.map(([value, words]) => h("option", { value, selected: value === chosen }, words)),
  );
}

// Parts are [state, amount].
export function meter(parts, whole, kind = "") {
  return h(
    `span.meter.${kind}`,
    { "aria-hidden": "true" },
    parts.map(([name, amount]) =>
      h(`span.${name}`, { style: `width: ${amount > 0 ? `max(2px, ${(100 * amount) / whole}%)` : 0}` }),
    ),
  );
}

// A column is [heading, cell of an item, classes]. Rows are keyed, so that a button never comes to mean another row.
export function table(columns, items, keyOf = () => "") {
  const cell = (tag, [, , kind = ""], content) =>
    h(`${tag}.${kind}`, { title: typeof content === "string" && content.length > 20 && content }, content);
  return h(
    "div.scroll",
    h(
      "table",
      h(
        "thead",
        h(
          "tr",
          columns.map((column) => cell("th", column, column[0])),
        ),
      ),
      h(
        "tbody",
        items.map((item) =>
          h(
            "tr",
            { "data-key": keyOf(item) },
            columns.map((column) => cell("td", column, column[1](item))),
          ),
        ),
      ),
    ),
  );
}

// Remembers the cursors of the pages that led to this one.
export class Pager {
  constructor(reload) {
    this.reload = reload;
    this.cursors = [];
  }
  get cursor() {
    return this.cursors[this.cursors.length - 1];
  }
  reset() {
    this.cursors = [];
    this.reload();
  }

  controls(next) {
    return (
      Boolean(next || this.cursor) &&
      h(
        "div.bar",
        this.cursor &&
          button("Previous", () => {
            this.cursors.pop();
            this.reload();
          }),
        next &&
          button("Next", () => {
            if (next !== this.cursor) this.cursors.push(next);
            this.reload();
          }),
      )
    );
  }
}
