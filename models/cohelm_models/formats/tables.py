"""CSV files as people and spreadsheets save them, and as cohelm writes them."""

import csv
import io
import re
import unicodedata
from array import array
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd

from cohelm_models.arrays import Floats
from cohelm_models.errors import CohelmError
from cohelm_models.formats.files import read_text, replacing

MAX_TABLE_MB = 100
MOST_LINES = 2_000_000
"""Above the 1,048,576 rows that a spreadsheet may save, empty ones included."""
MOST_COLUMNS = 1_000
MOST_CELLS = 20_000_000
WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods", ".numbers")
TRUTH = {
    **dict.fromkeys(("true", "1", "yes", "y", "vrai", "wahr", "verdadero", "vero"), True),
    **dict.fromkeys(("false", "0", "no", "n", "faux", "falsch", "falso", ""), False),
}
"""A spreadsheet saves true and false in its own language."""

_HEADER_WITHIN = 130_000
"""Letters. No longer than a cell may be, since under a wrong separator a line is one cell."""
_SEPARATORS = (",", ";", "\t", "|")
_LINES_ABOVE_HEADER = 30
_UNMEASURED = frozenset({"", "na", "n/a", "#n/a", "nan", "null", "none", "#nv"})
_NUMBER = re.compile(r"[+\N{MINUS SIGN}-]?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d{1,3})?", re.ASCII)
_AS_PYTHON = str.maketrans({",": ".", "\N{MINUS SIGN}": "-"})
_GROUPED = re.compile(
    r"[+\N{MINUS SIGN}-]?[1-9]\d{0,2}"
    r"(?:(?:(,)\d{3})+\.\d+|(?:(\.)\d{3})+,\d+|(?:([ \xa0\u202f'\u2019])\d{3})+(?:[.,]\d+)?)"
)
"""Thousands that cannot be mistaken for decimals: 1,200.5, 1.200,5 and 1 200."""
_MAYBE_THOUSANDS = re.compile(r"[+\N{MINUS SIGN}-]?[1-9]\d{0,2},\d{3}")
_FORMULA_PLACE = r"(^|;)(?=\s*'*[=+\-@]|[\t\r])"
"""Where the list separator is a semicolon, a spreadsheet starts a cell after each one."""
_SPREADSHEET_ERROR = re.compile(r"#+|#[A-Z/0]+[!?]")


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
        codes, spellings = pd.factorize(self.cells[column])
        names = np.array([_as_typed(cell) for cell in spellings], dtype=object)
        return pd.Series(names[codes], index=self.cells.index, dtype=object)

    def holds_numbers(self, column: int) -> bool:
        """Whether most of the column's filled cells are numbers."""
        counts = self.cells[column].value_counts()
        filled = counts[[str(cell).lower() not in _UNMEASURED for cell in counts.index]]
        numeric = filled[[bool(_NUMBER.fullmatch(_ungrouped(str(cell)))) for cell in filled.index]]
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
        if _SPREADSHEET_ERROR.fullmatch(cell):
            raise self.fault(column, cell, "a spreadsheet's error. Mend it, or empty the cell.")
        bare = _ungrouped(cell)
        if not _NUMBER.fullmatch(bare) or np.isinf(value := float(bare.translate(_AS_PYTHON))):
            raise self.fault(column, cell, "which is not a number.")
        if _MAYBE_THOUSANDS.fullmatch(cell) and not self._has_decimal_commas:
            reason = "where the comma could mark decimals or thousands. Use decimal points only."
            raise self.fault(column, cell, reason)
        if _MAYBE_THOUSANDS.fullmatch(cell.replace(".", ",")) and "." in cell and self._commas:
            reason = "but other numbers have commas. Use one decimal mark and none for thousands."
            raise self.fault(column, cell, reason)
        return value

    @cached_property
    def _all_numbers(self) -> list[str]:
        spellings = map(_ungrouped, pd.unique(self.cells.to_numpy().ravel()))
        return [cell for cell in spellings if _NUMBER.fullmatch(cell)]

    @cached_property
    def _commas(self) -> list[str]:
        return [cell for cell in self._all_numbers if "," in cell]

    @cached_property
    def _has_decimal_commas(self) -> bool:
        if not all(map(_MAYBE_THOUSANDS.fullmatch, self._commas)):
            return True
        return self.separator == ";" and not any("." in cell for cell in self._all_numbers)


def _ungrouped(cell: str) -> str:
    found = _GROUPED.fullmatch(cell)
    return cell.replace(found[1] or found[2] or found[3], "") if found else cell


def read_sheet(
    path: Path, header_score: Callable[[Sequence[str]], int], limit_mb: float = MAX_TABLE_MB
) -> Sheet:
    """Read a table whose header is the early row, under any separator, that scores highest."""
    if path.suffix.lower() in WORKBOOK_SUFFIXES:
        raise CohelmError(f"{path} is a workbook. Save its sheet as CSV UTF-8, and give that file.")
    text = read_text(path, limit_mb)
    if not text or text.isspace():
        raise CohelmError(f"{path} is empty.")
    _check_count(path, text.count("\n"), MOST_LINES, "lines")
    try:
        _, separator, header_at = max(
            (
                (header_score(row[:MOST_COLUMNS]), separator, at)
                for separator in _SEPARATORS
                for at, (_, row) in enumerate(
                    islice(_rows(text[:_HEADER_WITHIN], separator), _LINES_ABOVE_HEADER)
                )
            ),
            key=lambda candidate: candidate[0],
        )
        _check_count(path, text.count(separator), MOST_CELLS, "cells")
        return _sheet_of(path, separator, islice(_rows(text, separator), header_at, None))
    except csv.Error as error:
        raise CohelmError(f"{path} is not a CSV table, or leaves a quote open: {error}") from None


def _sheet_of(path: Path, separator: str, rows: Iterator[tuple[int, list[str]]]) -> Sheet:
    _, titles = next(rows)
    width = max((at + 1 for at, title in enumerate(titles) if title), default=0)
    _check_count(path, width, MOST_COLUMNS, "columns")

    def holds_data(line: int, row: list[str]) -> bool:
        is_comment = bool(row) and row[0].startswith("#") and not any(row[1:])
        if not any(row) or is_comment or row == titles:
            return False
        if any(cell.count(separator) >= width - 1 for cell in row if "\n" in cell):
            raise CohelmError(
                f"{path}, line {line}: a quote is left open, and takes in the rows below. "
                "Close or delete it."
            )
        if len(row) < width or any(row[width:]):
            raise CohelmError(
                f"{path}, line {line}: {len(row)} cells under a header of {width}: "
                f"{separator.join(row)[:60]!r}. Complete or delete that row."
            )
        return True

    # With a list for each row, a million of them would take twice the time and memory.
    lines, flat = array("q"), list[str]()
    for line, row in rows:
        is_usual = len(row) == width > 0 and row[0][:1] not in ("", "#") and row != titles
        if (is_usual and "\n" not in "".join(row)) or holds_data(line, row):
            lines.append(line)
            flat += row[:width]
    table = np.fromiter(flat, object, len(flat)).reshape(len(lines), width)
    cells = pd.DataFrame(table, index=np.array(lines), dtype=object)
    return Sheet(path, separator, list(map(_as_typed, titles[:width])), cells)


def _rows(text: str, separator: str) -> Iterator[tuple[int, list[str]]]:
    """Trimmed cells, with the line on which they begin."""
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
    line, trimmed = 1, cache(str.strip)  # Cells that are spelled alike share one string.
    for row in reader:
        yield line, list(map(trimmed, row))
        line = reader.line_num + 1


def _check_count(path: Path, count: int, limit: int, things: str) -> None:
    if count > limit:
        raise CohelmError(f"{path} has {count:,} {things}, over the limit of {limit:,}.")


def _as_typed(cell: str) -> str:
    plain = " ".join(unicodedata.normalize("NFC", cell).replace("\N{ZERO WIDTH SPACE}", "").split())
    return re.sub(r"(^|;)'(?=\s*'*[=+\-@])", r"\1", plain)


def write_table(frame: pd.DataFrame, path: Path | str) -> None:
    """Write a CSV in one step. Counts have no decimals, and text cannot run as a formula."""
    tidy = frame.copy()
    for name, column in frame.items():
        if pd.api.types.is_float_dtype(column):
            if (column.dropna() % 1 == 0).all() and not (column.abs() > 1e15).any():
                tidy[name] = column.astype("Int64")
        elif column.dtype.kind == "O":
            tidy[name] = np.frompyfunc(lru_cache(None, typed=True)(_defused), 1, 1)(
                column.to_numpy(object)
            )
    text = tidy.rename(columns=_defused).to_csv(index=False, lineterminator="\n")
    with replacing(Path(path)) as draft:
        # Excel garbles accents unless a byte-order mark says that they are UTF-8.
        draft.write_bytes(text.encode("utf-8" if text.isascii() else "utf-8-sig"))


def _defused(cell: object) -> object:
    if not isinstance(cell, str) or _NUMBER.fullmatch(cell):
        return cell
    return re.sub(_FORMULA_PLACE, r"\1'", cell)
