"""Matplotlib figures in one style, as SVG that is the same each time."""

import hashlib
import io
import re
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from html import escape
from typing import Any

import matplotlib.style
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler

COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#555555")
"""Okabe and Ito's, which colour-blind readers can tell apart."""
MARKERS = ("o", "s", "^", "D", "v", "P", "X")
INK = "#1d2730"
GREY = "#66727d"

_STYLE: dict[str, Any] = {
    "axes.axisbelow": True,
    "axes.edgecolor": GREY,
    "axes.labelcolor": INK,
    "axes.prop_cycle": cycler(color=COLOURS),
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlesize": 10,
    "font.sans-serif": ["DejaVu Sans", "Verdana"],
    "font.size": 9,
    "grid.color": "#e3e7eb",
    "image.cmap": "cividis",
    "legend.frameon": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "cohelm",
    "text.color": INK,
    "text.parse_math": False,  # A dollar sign in a user's name for something is a dollar sign.
    "xtick.color": INK,
    "ytick.color": INK,
}
_NO_METADATA = dict.fromkeys(("Creator", "Date", "Format", "Type"))
_TAG = re.compile(r"<[^>]*>")
_ID_OR_REFERENCE = re.compile(r' id="|href="#|url\(#')


@dataclass(frozen=True)
class Chart:
    """Made by `chart`."""

    svg: str
    """Also a complete SVG file."""
    alt: str
    caption: str

    def html(self, level: int) -> str:
        caption = f"<figcaption>{escape(self.caption)}</figcaption>" if self.caption else ""
        picture = f'<div role="img" aria-label="{escape(self.alt)}">{self.svg}</div>'
        return f"<figure>{picture}{caption}</figure>"


def chart(
    draw: Callable[[Figure], object],
    alt: str,
    caption: str = "",
    size: tuple[float, float] = (8.0, 3.2),
    layout: bool = True,
) -> Chart:
    """Call `draw` on a fresh figure of `size` inches, whatever the user's Matplotlib settings.

    Without `layout`, `draw` sets the margins itself, which halves the time.
    """
    text = io.StringIO()
    with matplotlib.style.context(["default", _STYLE]), warnings.catch_warnings():
        # The browser sets the text, with fonts that have the letters which Matplotlib's lacks.
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        figure = Figure(figsize=size, layout="constrained" if layout else None)
        draw(figure)
        figure.savefig(text, format="svg", metadata=_NO_METADATA, dpi=150)
    svg = text.getvalue()
    return Chart(_with_own_ids(svg[svg.index("<svg") :]), alt, caption)


def _with_own_ids(svg: str) -> str:
    """The figures of a page share one space of ids."""
    prefix = "f" + hashlib.sha256(svg.encode(errors="replace")).hexdigest()[:6]
    return _TAG.sub(lambda tag: _ID_OR_REFERENCE.sub(rf"\g<0>{prefix}", tag[0]), svg)
