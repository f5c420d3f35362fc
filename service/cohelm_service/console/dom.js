// Building elements, and bringing the page up to date. Text goes in as text, never as markup.

const SVG = "http://www.w3.org/2000/svg";
const HANDLERS = ["onclick", "oninput", "onchange", "onsubmit", "onpointerdown", "onpointermove"];

/** Arrays are flattened and false, null and undefined left out, so a view can say `a && b`. */
const present = (children) => children.flat(Infinity).filter((child) => child || child === 0);

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (HANDLERS.includes(name)) node[name] = value;
    else if (value != null && value !== false) node.setAttribute(name, value === true ? "" : value);
  }
  node.append(...present(children));
  return node;
}

export const byId = (id) => document.getElementById(id);

export function html(tag, attributes = {}, ...children) {
  return fill(document.createElement(tag), attributes, children);
}

export function svg(tag, attributes = {}, ...children) {
  return fill(document.createElementNS(SVG, tag), attributes, children);
}

/** Changes only what differs, so that focus, scrolling and half-typed text outlive each update. */
export function show(node, ...content) {
  patchChildren(node, html("div", {}, content));
}

function patchChildren(node, wanted) {
  const children = [...wanted.childNodes];
  const ids = new Set(children.map((child) => child.id));
  for (const old of [...node.children]) if (old.id && !ids.has(old.id)) old.remove();
  children.forEach((child, index) => {
    const old = node.childNodes[index];
    if (old?.nodeName === child.nodeName && old.id === child.id) patch(old, child);
    else if (old && !old.id && !child.id) old.replaceWith(child);
    else node.insertBefore(child, old ?? null);
  });
  while (node.childNodes.length > children.length) node.lastChild.remove();
}

function patch(node, wanted) {
  if (node.nodeType === Node.TEXT_NODE) {
    if (node.data !== wanted.data) node.data = wanted.data;
    return;
  }
  for (const name of node.getAttributeNames()) {
    if (!wanted.hasAttribute(name) && name !== "open") node.removeAttribute(name);
  }
  for (const { name, value } of wanted.attributes) {
    if (node.getAttribute(name) !== value) node.setAttribute(name, value);
  }
  for (const name of HANDLERS) node[name] = wanted[name];
  if (wanted.type === "range") node.value = wanted.value;
  patchChildren(node, wanted);
}
