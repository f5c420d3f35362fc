// Touching the page as little as possible, since frames come fifty times a second.

import { translated } from "./words.js";

export const byId = (id) => document.getElementById(id);

/** Sets attributes, and leaves alone those that are unchanged. */
export function set(node, attributes) {
  for (const [name, value] of Object.entries(attributes)) {
    if (node.getAttribute(name) !== String(value)) node.setAttribute(name, value);
  }
  return node;
}

export function write(node, text) {
  const shown = translated(String(text));
  if (node.textContent !== shown) node.textContent = shown;
  return node;
}

export function reveal(node, shown) {
  node.toggleAttribute("hidden", !shown);
}

/** Adds an SVG element to `parent`, and returns it. */
export function add(parent, tag, attributes = {}) {
  return parent.appendChild(set(document.createElementNS(parent.namespaceURI, tag), attributes));
}

/** Adds one of the page's icons, which are drawn on a square of 24, centred on (x, y). */
export function addIcon(parent, name, size, x = 0, y = 0) {
  const transform = `translate(${x - size / 2} ${y - size / 2}) scale(${size / 24})`;
  return add(parent, "use", { href: `#${name}`, transform });
}

export const clock = (seconds) => `${Math.floor(seconds / 60)}:${`${seconds % 60}`.padStart(2, "0")}`;
