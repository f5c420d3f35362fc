"""The manual's pages, parsed as Markdown."""

import re
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from pathlib import Path

from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[2]


@dataclass(frozen=True)
class Block:
    info: str
    """What follows the opening fence, or `indented` if there is none."""
    text: str
    heading: str
    line: int


class Page:
    def __init__(self, path):
        self.path = path
        self.text = path.read_text(encoding="utf-8")
        self._tokens = MarkdownIt().enable("table").parse(self.text)

    @cached_property
    def blocks(self):
        found, heading = [], ""
        for token, following in pairwise([*self._tokens, None]):
            if token.type == "heading_open":
                heading = following.content
            elif token.type in ("fence", "code_block"):
                info = token.info.strip() if token.type == "fence" else "indented"
                found.append(Block(info, token.content, heading, token.map[0] + 1))
        return found

    @cached_property
    def anchors(self):
        """Of its headings, as GitHub makes them."""
        headings = (text for mark, text in pairwise(self._tokens) if mark.type == "heading_open")
        return {re.sub(r"[^\w -]", "", h.content.lower()).replace(" ", "-") for h in headings}

    @property
    def links(self):
        marks = (mark for mark in self._inline() if mark.type in ("link_open", "image"))
        return [mark.attrs.get("href") or mark.attrs["src"] for mark in marks]

    @property
    def spans(self):
        """All that stands between backticks in its prose and tables."""
        return [mark.content for mark in self._inline() if mark.type == "code_inline"]

    def rows(self, heading):
        """The cells of the first table under a heading, without its titles."""
        table = re.search(rf"^#+ {heading}\n.*?^((?:\|[^\n]*\n)+)", self.text, re.M | re.S)[1]
        return [[cell.strip() for cell in row.split("|")[1:-1]] for row in table.splitlines()[2:]]

    def _inline(self):
        return (mark for token in self._tokens for mark in token.children or ())


PAGES = {
    path.relative_to(ROOT).as_posix(): Page(path)
    for path in sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])
}
REFERENCE = PAGES["docs/reference.md"]


def quoted(text):
    return re.findall(r"`([^`]+)`", text)
