"""The three kinds of file in a BIDS dataset."""

import json
import zlib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cohelm_models.arrays import Floats, Ints
from cohelm_models.compiled import kernel

_GZIP = 31
"""For zlib, whose gzip header has no name and no date."""
_ROWS_AT_ONCE = 1 << 14
_WIDEST = 24
_TAB, _NEWLINE, _MINUS, _POINT, _ZERO = b"\t\n-.0"
_UNKNOWN = tuple(b"n/a")


def write_json(content: Mapping[str, Any], path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(json.dumps(content, indent=2, ensure_ascii=False).encode() + b"\n")


def write_tsv(frame: pd.DataFrame, path: Path) -> None:
    """For figures and declared names. Notes stay in the CSV tables, which defuse formulas."""
    path.parent.mkdir(parents=True, exist_ok=True)
    known = frame.replace("", None)
    known.to_csv(
        path, sep="\t", na_rep="n/a", index=False, float_format="%.10g", lineterminator="\n"
    )


def write_samples(table: Floats, decimals: Sequence[int], path: Path) -> None:
    """A compressed TSV with no header. pandas would take ten times as long."""
    path.parent.mkdir(parents=True, exist_ok=True)
    packer, places = zlib.compressobj(1, wbits=_GZIP), np.array(decimals, np.int64)
    with path.open("wb") as file:
        for at in range(0, len(table), _ROWS_AT_ONCE):
            rows = np.ascontiguousarray(table[at : at + _ROWS_AT_ONCE], np.float64)
            file.write(packer.compress(_as_text(rows, places).data))
        file.write(packer.flush())


@kernel
def _as_text(table: Floats, decimals: Ints) -> NDArray[np.uint8]:
    """Written from the end backwards, as that is the order in which digits come."""
    text = np.empty(table.size * _WIDEST, np.uint8)
    at, scales, ten = len(text), 10.0**decimals, np.uint64(10)
    for row in range(len(table) - 1, -1, -1):
        for column in range(len(decimals) - 1, -1, -1):
            at -= 1
            text[at] = _NEWLINE if column == len(decimals) - 1 else _TAB
            value, places = table[row, column], decimals[column]
            size = abs(value) * scales[column] + 0.5
            while size >= 1e19 and places > 0:
                size, places = size / 10, places - 1
            if not size < 1e19:
                at -= 3
                text[at], text[at + 1], text[at + 2] = _UNKNOWN
                continue
            digits = np.uint64(size)
            while places > 0 and not digits % ten:
                digits, places = digits // ten, places - 1
            while digits or places >= 0:
                at -= 1
                text[at] = _ZERO + digits % ten
                digits, places = digits // ten, places - 1
                if places == 0:
                    at -= 1
                    text[at] = _POINT
            if value < 0 and size >= 1:
                at -= 1
                text[at] = _MINUS
    return text[at:]
