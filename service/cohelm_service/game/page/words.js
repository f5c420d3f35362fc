// The page is written in English. `language` in the address's fragment picks a translation.

import { FRENCH } from "./french.js";

const TRANSLATIONS = new Map([["fr", FRENCH]]);
const language = new URLSearchParams(location.hash.slice(1)).get("language")?.split("-")[0];
const words = new Map(Object.entries(TRANSLATIONS.get(language) ?? {}));

export const translated = (text) => words.get(text) ?? text;

export function translatePage() {
  if (!words.size) return;
  document.documentElement.lang = language;
  const texts = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
  while (texts.nextNode()) {
    const english = texts.currentNode.data.trim();
    texts.currentNode.data = texts.currentNode.data.replace(english, translated);
  }
}
