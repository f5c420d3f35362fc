// Building elements. Text goes in as text, never as markup.

const SVG = "http://www.w3.org/2000/svg";

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}

export const byId = (id) => document.getElementById(id);

export function html(tag, attributes = {}, ...children) {
  return fill(document.createElement(tag), attributes, children);
}

export function svg(tag, attributes = {}, ...children) {
  return fill(document.createElementNS(SVG, tag), attributes, children);
}

/** Leaves unchanged content alone, so that a screen reader does not announce it again. */
export function show(id, ...content) {
  const node = byId(id);
  const next = node.cloneNode();
  next.append(...content);
  if (!next.isEqualNode(node)) node.replaceChildren(...next.childNodes);
}

export const fixed = (value, digits) => (value == null ? "–" : value.toFixed(digits));

export function minutes(seconds) {
  return `${Math.floor(seconds / 60)}:${String(Math.floor(seconds % 60)).padStart(2, "0")}`;
}
