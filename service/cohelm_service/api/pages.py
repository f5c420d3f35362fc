"""Serving a folder of pages."""

import mimetypes
from pathlib import Path

from starlette.staticfiles import StaticFiles

# The Windows registry often calls these plain text, which browsers refuse to run.
mimetypes.add_type("text/javascript", ".js")
mimetypes.add_type("text/css", ".css")


class Pages(StaticFiles):
    def __init__(self, folder: Path) -> None:
        super().__init__(directory=folder, html=True)
