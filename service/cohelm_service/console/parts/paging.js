// A long list, a page at a time, behind a search box.

import { html } from "../dom.js";
import { redraw } from "../live.js";
import { button, empty, quiet } from "./widgets.js";

const PAGE = 50;

/** `words` gives the text in which a row is searched. */
export class Pager {
  #query = "";
  #page = 0;

  constructor(words) {
    this.words = words;
  }

  #go(page, query = this.#query) {
    [this.#page, this.#query] = [page, query];
    redraw();
  }

  searchBox(hint) {
    const oninput = ({ target }) => this.#go(0, target.value);
    return html("input", { type: "search", value: this.#query, placeholder: hint, "aria-label": hint, oninput });
  }

  view(rows, draw) {
    const query = this.#query.trim().toLowerCase();
    const found = rows.filter((row) => this.words(row).toLowerCase().includes(query));
    if (!found.length) return empty("Nothing matches", `No row has “${this.#query}” in it.`);
    const page = Math.min(this.#page, Math.ceil(found.length / PAGE) - 1);
    const [from, to] = [page * PAGE, Math.min(found.length, (page + 1) * PAGE)];
    const turner = html(
      "div",
      { class: "buttons" },
      button("← Newer", () => this.#go(page - 1), { disabled: !page }),
      button("Older →", () => this.#go(page + 1), { disabled: to === found.length }),
      quiet(`${from + 1} to ${to} of ${found.length}`),
    );
    return html("div", { class: "panel" }, draw(found.slice(from, to)), found.length > PAGE && turner);
  }
}
