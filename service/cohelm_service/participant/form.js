// Any form of a study, for the participant or for typing one in from paper. It needs form.css.

import { chance, element, pair, rating, shuffled } from "./questions.js";
import { wordsIn } from "./words.js";

const DRAFT = "cohelm-draft";

/**
 * Fills `container`. `onSubmit({ratings, choices})` may be async, and what it throws is shown.
 *
 * `key` names one asking of the form: its answers then outlive a reload, and its pairs come in an
 * order of its own. With `paper`, all is on one page and in the order of the form's declaration.
 */
export function renderForm(container, form, onSubmit, { key = null, paper = false } = {}) {
  const words = wordsIn(form.language);
  const pages = [ratingsPage(form), ...(form.compare ? [pairsPage(form, words, paper ? null : key)] : [])];
  const progress = element("p", { className: "progress" });
  const problem = element("p", { className: "problem", role: "alert" });
  const back = element("button", { type: "button", className: "back" }, words.back);
  const submit = element("button", { type: "submit" });
  const heading = element("h2", { tabIndex: -1 }, form.title);
  const footer = element("footer", {}, progress, problem, back, submit);
  const node = element("form", { className: "cohelm-form", lang: form.language }, heading, ...pages, footer);
  node.autocomplete = "off"; // A browser would otherwise restore the last person's answers.

  let at = 0;
  const isLast = () => paper || at === pages.length - 1;
  const shown = () => [...node.querySelectorAll("section:not([hidden]) fieldset")];
  const unanswered = () => shown().filter((group) => !group.querySelector(":checked"));
  const answersOn = (page) => [...(page?.querySelectorAll(":checked") ?? [])].map(({ name, value }) => [name, value]);

  function refresh() {
    pages.forEach((page, number) => (page.hidden = !paper && number !== at));
    back.hidden = at === 0;
    submit.textContent = !isLast() ? words.next : paper ? words.save : words.send;
    const all = shown().length;
    progress.textContent = all > 1 ? words.progress(all - unanswered().length, all) : "";
    problem.textContent = "";
    if (key) sessionStorage.setItem(DRAFT, JSON.stringify({ key, at, answers: answersOn(node) }));
  }

  function turnTo(page) {
    at = page;
    refresh();
    heading.focus();
    if (!paper) container.scrollTo(0, 0);
  }

  async function send() {
    const ratings = Object.fromEntries(answersOn(pages[0]).map(([name, value]) => [name, Number(value)]));
    Object.assign(submit, { disabled: true, textContent: words.sending });
    for (const part of [...pages, back]) part.inert = true;
    try {
      await onSubmit({ ratings, choices: Object.fromEntries(answersOn(pages[1])) });
    } catch (error) {
      submit.disabled = false;
      for (const part of [...pages, back]) part.inert = false;
      refresh();
      problem.textContent = error.message;
    }
  }

  node.onchange = ({ target }) => {
    delete target.closest("fieldset").dataset.missing;
    refresh();
  };
  back.onclick = () => turnTo(at - 1);
  node.onsubmit = (event) => {
    event.preventDefault();
    const left = unanswered();
    for (const group of left) group.dataset.missing = "";
    if (left.length) {
      problem.textContent = words.unanswered;
      left[0].querySelector("input").focus();
      left[0].scrollIntoView({ block: "center" });
    } else if (isLast()) send();
    else turnTo(at + 1);
  };

  const draft = JSON.parse(sessionStorage.getItem(DRAFT));
  const kept = key && draft?.key === key ? draft : { at: 0, answers: [] };
  const answers = new Map(kept.answers);
  for (const input of node.querySelectorAll("input")) input.checked = answers.get(input.name) === input.value;
  container.replaceChildren(node);
  turnTo(kept.at);
}

/** Once the daemon has the answers or no longer wants them, the browser keeps none. */
export function forgetDraft() {
  sessionStorage.removeItem(DRAFT);
}

function ratingsPage({ instructions, items }) {
  return element("section", {}, element("p", { className: "lead" }, instructions), ...items.map(rating));
}

function pairsPage({ compare, items, pairs }, words, seed) {
  const draw = seed && chance(seed);
  const arranged = (things) => (draw ? shuffled(things, draw) : things);
  const itemOf = (id) => items.find((item) => item.id === id);
  const groups = arranged(Object.entries(pairs)).map(([name, ids]) => pair(name, arranged(ids).map(itemOf), words.or));
  const meanings = items
    .filter(({ title }) => title)
    .map(({ title, text }) => element("li", {}, element("b", {}, title), text));
  return element(
    "section",
    {},
    element("p", { className: "lead" }, compare),
    element("div", { className: "pairs" }, ...groups),
    element("ul", { className: "meanings" }, ...meanings),
  );
}
