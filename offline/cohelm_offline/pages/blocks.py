"""A page and its parts. Each takes plain text, and none has a way to take markup."""

import math
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from html import escape
from importlib.resources import files
from typing import Protocol

MISSING = "\N{EN DASH}"
_FIGURE = re.compile(rf"[<>\[+\-\N{{MINUS SIGN}}\s]*\d|{MISSING}?$")
_POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:"


class Block(Protocol):
    def html(self, level: int) -> str:
        """`level` is that of any heading within."""


def number(value: float | None, decimals: int = 2) -> str:
    """With a true minus sign, never a negative zero, and a dash for what is unknown."""
    if value is None or not math.isfinite(value):
        return MISSING
    return f"{value:z,.{decimals}f}".replace("-", "\N{MINUS SIGN}")


def _tag(name: str, text: str, attributes: str = "") -> str:
    return f"<{name}{attributes}>{escape(text)}</{name}>"


def _joined(blocks: Iterable[Block], level: int) -> str:
    return "\n".join(block.html(level) for block in blocks)


@dataclass(frozen=True)
class Paragraph:
    text: str
    quiet: bool = False
    """Small print."""

    def html(self, level: int) -> str:
        return _tag("p", self.text, ' class="quiet"' if self.quiet else "")


@dataclass(frozen=True)
class Notice:
    """What the reader must not miss."""

    text: str

    def html(self, level: int) -> str:
        return _tag("p", self.text, ' class="notice" role="note"')


@dataclass(frozen=True)
class Bullets:
    items: Sequence[str]

    def html(self, level: int) -> str:
        return f"<ul>{''.join(_tag('li', item) for item in self.items)}</ul>"


@dataclass(frozen=True)
class Facts:
    """A few headline figures, each under its name."""

    values: Mapping[str, str]

    def html(self, level: int) -> str:
        pairs = (f"<div>{_tag('dt', k)}{_tag('dd', v)}</div>" for k, v in self.values.items())
        return f'<dl class="facts">{"".join(pairs)}</dl>'


@dataclass(frozen=True)
class Table:
    """Columns that hold only figures are set to the right."""

    caption: str
    titles: Sequence[str]
    rows: Sequence[Sequence[str]]
    strong: Collection[int] = ()
    """The rows to set in bold."""

    def html(self, level: int) -> str:
        sides = [
            ' class="figure"' if all(_FIGURE.match(cell) for cell in cells) else ""
            for _, *cells in zip(self.titles, *self.rows, strict=True)
        ]
        sides[0] = ""

        def cells(name: str, texts: Sequence[str]) -> str:
            return "".join(_tag(name, *cell) for cell in zip(texts, sides, strict=True))

        body = "\n".join(
            ('<tr class="strong">' if index in self.strong else "<tr>") + f"{cells('td', row)}</tr>"
            for index, row in enumerate(self.rows)
        )
        return (
            f'<div class="table"><table>{_tag("caption", self.caption)}'
            f"<thead><tr>{cells('th', self.titles)}</tr></thead><tbody>{body}</tbody></table></div>"
        )


@dataclass(frozen=True)
class Details:
    """Folded away until the reader opens or prints it."""

    summary: str
    blocks: Sequence[Block]

    def html(self, level: int) -> str:
        return f"<details>{_tag('summary', self.summary)}{_joined(self.blocks, level)}</details>"


@dataclass(frozen=True)
class Section:
    """Sections may nest. Those at the top make the table of contents."""

    title: str
    blocks: Sequence[Block]

    def html(self, level: int) -> str:
        heading = _tag(f"h{level}", self.title)
        return f"<section>{heading}\n{_joined(self.blocks, level + 1)}</section>"


@dataclass(frozen=True)
class Page:
    title: str
    sections: Sequence[Section]
    subtitle: str = ""
    lead: Sequence[Block] = ()
    """What comes before the table of contents."""

    def html(self) -> str:
        style = files(__package__).joinpath("page.css").read_text(encoding="utf-8")
        numbered = list(enumerate(self.sections, 1))
        links = "".join(_tag("a", part.title, f' href="#part-{n}"') for n, part in numbered)
        parts = "\n".join(f'<div id="part-{n}">{part.html(2)}</div>' for n, part in numbered)
        return (
            '<!doctype html>\n<html lang="en"><head><meta charset="utf-8">\n'
            f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">\n'
            '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
            f"{_tag('title', self.title)}\n<style>{style}</style></head>\n<body><main>\n"
            f"<header>{_tag('h1', self.title)}{_tag('p', self.subtitle)}</header>\n"
            f'{_joined(self.lead, 2)}\n<nav aria-label="Contents">{links}</nav>\n'
            f"{parts}\n</main></body></html>\n"
        )

    def encode(self) -> bytes:
        """For `Path.write_bytes`, so that line ends are the same on every system."""
        return self.html().encode("utf-8", "replace")
