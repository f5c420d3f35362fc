"""CSV files as people and spreadsheets save them, and as cohelm writes them."""

import csv
import io
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd

from cohelm_models.arrays import Floats
from cohelm_models.errors import CohelmError
from cohelm_models.files import read_text, replacing

MAX_TABLE_MB = 100
_SEPARATORS = (",", ";", "\t", "|")
_LINES_ABOVE_HEADER = 30
_UNMEASURED = frozenset({"", "na", "n/a", "#n/a", "nan", "null", "none"})
_NUMBER = re.compile(r"[+\N{MINUS SIGN}-]?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d{1,3})?", re.ASCII)
_AS_PYTHON = str.maketrans({",": ".", "\N{MINUS SIGN}": "-"})
_MAYBE_THOUSANDS = re.compile(r"[+\N{MINUS SIGN}-]?[1-9]\d{0,2},\d{3}")
_FORMULA_START = r"[=+\-@\t\r]"


@dataclass(frozen=True)
class Sheet:
    """A table's cells as trimmed text, indexed by their line in the file."""

    path: Path
    separator: str
    titles: list[str]
    cells: pd.DataFrame
    """Columns are positions in `titles`, which may repeat or be empty."""

    def text(self, column: int) -> "pd.Series[str]":
        """Names that look alike are alike, whichever spaces and accents they were typed with."""
        names = self.cells[column].str.normalize("NFC").str.split().str.join(" ")
        return names.str.replace(f"^'(?={_FORMULA_START})", "", regex=True)

    def holds_numbers(self, column: int) -> bool:
        """Whether most of the column's filled cells are numbers."""
        counts = self.cells[column].value_counts()
        filled = counts[[str(cell).lower() not in _UNMEASURED for cell in counts.index]]
        numeric = filled[[bool(_NUMBER.fullmatch(str(cell))) for cell in filled.index]]
        return bool(2 * numeric.sum() > filled.sum())

    def numbers(self, column: int) -> Floats:
        """The column's values, NaN where a cell is empty."""
        codes, spellings = pd.factorize(self.cells[column])
        return np.array([self._number(column, cell) for cell in spellings], dtype=float)[codes]

    def fault(self, column: int, cell: str, reason: str) -> CohelmError:
        line = self.cells.index[self.cells[column] == cell][0]
        return CohelmError(f"{self.path}, line {line}: {self.titles[column]} is {cell!r}, {reason}")

    def _number(self, column: int, cell: str) -> float:
        if cell.lower() in _UNMEASURED:
            return np.nan
        if not _NUMBER.fullmatch(cell) or np.isinf(value := float(cell.translate(_AS_PYTHON))):
            raise self.fault(column, cell, "which is not a number.")
        if _MAYBE_THOUSANDS.fullmatch(cell) and not self._has_decimal_commas:
            reason = "where the comma could mark decimals or thousands. Use decimal points only."
            raise self.fault(column, cell, reason)
        if _MAYBE_THOUSANDS.fullmatch(cell.replace(".", ",")) and "." in cell and self._commas:
            reason = "but other numbers have commas. Use one decimal mark and none for thousands."
            raise self.fault(column, cell, reason)
        return value

    @cached_property
    def _commas(self) -> list[str]:
        spellings = pd.unique(self.cells.to_numpy().ravel())
        return [cell for cell in spellings if "," in cell and _NUMBER.fullmatch(cell)]

    @cached_property
    def _has_decimal_commas(self) -> bool:
        return self.separator == ";" or not all(map(_MAYBE_THOUSANDS.fullmatch, self._commas))


def read_sheet(path: Path, header_score: Callable[[Sequence[str]], int]) -> Sheet:
    """Read a table whose header is the early row, under any separator, that scores highest."""
    text = read_text(path, MAX_TABLE_MB)
    try:
        _, separator, header_at = max(
            (
                (header_score(row), separator, at)
                for separator in _SEPARATORS
                for at, row in enumerate(islice(_rows(text, separator), _LINES_ABOVE_HEADER))
            ),
            key=lambda candidate: candidate[0],
            default=(0, "", -1),
        )
        if header_at < 0:
            raise CohelmError(f"{path} is empty.")
        header, *rows = islice(_rows(text, separator), header_at, None)
    except csv.Error as error:
        raise CohelmError(f"{path} is not a CSV table: {error}") from None

    titles = [title.strip() for title in header]
    width = max((at + 1 for at, title in enumerate(titles) if title), default=0)
    kept: dict[int, list[str]] = {}
    for line, raw in enumerate(rows, start=header_at + 2):
        row = [cell.strip() for cell in raw]
        is_comment = bool(row) and row[0].startswith("#") and not any(row[1:])
        if not any(row) or is_comment or row == titles:
            continue
        if len(row) < width or any(row[width:]):
            raise CohelmError(
                f"{path}, line {line}: {len(row)} cells under a header of {width}: "
                f"{separator.join(raw)[:60]!r}. Complete or delete that row."
            )
        kept[line] = row[:width]
    cells = pd.DataFrame(list(kept.values()), index=list(kept), columns=range(width), dtype=object)
    return Sheet(path, separator, titles[:width], cells)


def _rows(text: str, separator: str) -> Iterator[list[str]]:
    return csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)


def write_table(frame: pd.DataFrame, path: Path | str) -> None:
    """Write a CSV in one step. Counts have no decimals, and text cannot run as a formula."""
    tidy = frame.copy()
    for name, column in frame.items():
        if pd.api.types.is_float_dtype(column):
            if (column.dropna() % 1 == 0).all() and not (column.abs() > 1e15).any():
                tidy[name] = column.astype("Int64")
        elif pd.api.types.infer_dtype(column) == "string":
            tidy[name] = column.map({text: _defused(text) for text in column.dropna().unique()})
    with replacing(Path(path)) as draft:
        tidy.to_csv(draft, index=False, lineterminator="\n", encoding="utf-8")


def _defused(text: str) -> str:
    could_run = re.match(_FORMULA_START, text) and not _NUMBER.fullmatch(text)
    return f"'{text}" if could_run else text
