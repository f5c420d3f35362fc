// One question of a form, as a group of radio buttons. Text goes in as text, never as markup.

const MOST_NUMBERED = 11;

export function element(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  // French sets a space before these, where no line may break.
  node.append(...children.map((child) => child.replace?.(/ (?=[?!:;»])/g, "\u00a0") ?? child));
  return node;
}

const span = (className, text) => element("span", { className }, text);

function option(name, value, spoken, ...content) {
  const input = element("input", { type: "radio", name, value, ariaLabel: spoken });
  return element("label", {}, input, ...content);
}

/** A list if every point has words, a row of numbers if there are few, and otherwise a ruler. */
export function rating({ id, title, text, points, anchors }) {
  const isList = points.length > 2 && points.every((point) => anchors[point]);
  const layout = isList ? "list" : points.length > MOST_NUMBERED ? "ruler" : "row";
  const options = points.map((point, at) => {
    const anchor = anchors[point] ?? "";
    const isEnd = at === 0 || at === points.length - 1;
    const words = anchor && (isList || !isEnd) ? [span("words", anchor)] : [];
    return option(id, point, `${point} ${anchor}`.trim(), span("point", point), ...words);
  });
  const end = (at) => span("end", isList ? "" : (anchors[points.at(at)] ?? ""));
  return element(
    "fieldset",
    { className: layout },
    element("legend", {}, title ? element("b", {}, title) : "", span("text", text)),
    element("div", { className: "scale" }, end(0), element("div", { className: "points" }, ...options), end(-1)),
  );
}

export function pair(name, items, or) {
  const [one, other] = items.map(({ id, title, text }) => option(name, id, title || text, span("point", title || text)));
  const ariaLabel = items.map(({ title, text }) => title || text).join(` ${or} `);
  return element("fieldset", { className: "pair", ariaLabel }, one, span("or", or), other);
}

/** A source of numbers from 0 to 1 that depends only on `seed`, so a reload keeps the order. */
export function chance(seed) {
  let state = 0;
  const stir = (value) => {
    state = Math.imul(state ^ value, 0x9e3779b1) + 0x7f4a7c15;
    state = Math.imul(state ^ (state >>> 15), 0x85ebca6b);
    return ((state ^= state >>> 13) >>> 0) / 2 ** 32;
  };
  for (const letter of seed) stir(letter.codePointAt(0));
  return () => stir(0);
}

export function shuffled(things, draw) {
  const ranked = things.map((thing) => [draw(), thing]);
  return ranked.sort(([one], [other]) => one - other).map(([, thing]) => thing);
}
