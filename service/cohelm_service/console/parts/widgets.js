// The small pieces that every screen is made of.

import { html } from "../dom.js";

export function button(text, act, attributes = {}) {
  return html("button", { type: "button", onclick: () => act(), ...attributes }, text);
}

export const link = (text, ...route) => html("a", { href: `#/${route.map(encodeURIComponent).join("/")}` }, text);

export const quiet = (...text) => html("span", { class: "quiet" }, text);

/** `aside` stands at the right of the title. */
export function panel(title, { aside, ...attributes }, ...content) {
  const head = html("div", { class: "head" }, html("h2", {}, title), aside);
  return html("section", { ...attributes, class: `panel ${attributes.class ?? ""}` }, head, content);
}

export function heading(title, detail, ...actions) {
  const words = html("div", {}, html("h1", {}, title), html("p", { class: "quiet" }, detail));
  return html("div", { class: "heading" }, words, html("div", { class: "buttons" }, actions));
}

export function tiles(...entries) {
  const tile = ([id, title, value]) => html("div", {}, html("dt", {}, title), html("dd", { id }, value));
  return html("dl", { class: "tiles" }, entries.filter(Boolean).map(tile));
}

/** A column is [title, a row's cell, a class]. */
export function table(id, columns, rows) {
  const shown = columns.filter(Boolean);
  const head = html(
    "tr",
    {},
    shown.map(([title, , name]) => html("th", { scope: "col", class: name }, title)),
  );
  const line = (row, index) =>
    html(
      "tr",
      {},
      shown.map(([, cell, name]) => html("td", { class: name }, cell(row, index))),
    );
  return html("table", { id }, html("thead", {}, head), html("tbody", {}, rows.map(line)));
}

/** Good, poor and waiting differ in shape as well as in colour. */
export function verdict(isGood, ...text) {
  const [name, sign] = isGood == null ? ["waiting", "○"] : isGood ? ["good", "✓"] : ["poor", "▲"];
  return html("span", { class: `verdict ${name}` }, html("span", { class: "sign" }, sign), html("span", {}, text));
}

export const badge = (text, name = "") => html("span", { class: `badge ${name}` }, text);

export function empty(title, advice, ...actions) {
  return html("div", { class: "empty" }, html("p", { class: "lead" }, title), html("p", {}, message(advice)), actions);
}

/** The daemon's messages put commands between backticks. */
export const message = (text) =>
  html(
    "span",
    {},
    text.split(/`(.+?)`/).map((piece, index) => (index % 2 ? html("code", {}, piece) : piece)),
  );

export const warnings = (texts) =>
  html(
    "ul",
    { class: "warnings" },
    texts.map((text) => html("li", {}, message(text))),
  );

export function field(title, control, hint) {
  return html("label", { class: "field" }, html("span", {}, title), control, hint && html("small", {}, hint));
}

export function tick(name, title, attributes = {}, hint = null) {
  const words = html("span", {}, title, hint && html("small", {}, hint));
  return html("label", { class: "tick" }, html("input", { type: "checkbox", name, ...attributes }), words);
}

/** An option is [value, text]. */
export function choice(name, options, chosen, attributes = {}) {
  const option = ([value, text]) => html("option", { value, selected: value === chosen }, text);
  return html("select", { name, ...attributes }, options.map(option));
}

export function form(id, submit, ...content) {
  function onsubmit(event) {
    event.preventDefault();
    submit(new FormData(event.target), event.submitter);
  }
  return html("form", { id, autocomplete: "off", onsubmit }, content);
}

/** An entry is [title, value]. */
export function facts(...entries) {
  return html(
    "dl",
    { class: "facts" },
    entries.filter(Boolean).map(([title, value]) => [html("dt", {}, title), html("dd", {}, value)]),
  );
}
