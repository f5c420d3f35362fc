"""Reports as one self-contained HTML file: no scripts, no remote assets, all text escaped."""

from cohelm_offline.pages.blocks import (
    Block,
    Bullets,
    Details,
    Facts,
    Notice,
    Page,
    Paragraph,
    Section,
    Table,
    number,
)
from cohelm_offline.pages.charts import COLOURS, GREY, INK, MARKERS, Chart, chart

__all__ = [
    "COLOURS",
    "GREY",
    "INK",
    "MARKERS",
    "Block",
    "Bullets",
    "Chart",
    "Details",
    "Facts",
    "Notice",
    "Page",
    "Paragraph",
    "Section",
    "Table",
    "chart",
    "number",
]
