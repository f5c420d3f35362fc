"""The rows as Markdown, with the machine that they were measured on."""

import os
import platform
import re
from pathlib import Path

import psutil

_TITLES = ("Feature", "Size", "CLI cold", "CLI warm", "Python", "REST", "Peak memory")
_CPU_SHOWN_FROM_S = 0.1
"""The system counts CPU time in hundredths of a second."""


def hardware():
    cpus = Path("/proc/cpuinfo")
    named = cpus.exists() and re.search(r"model name\s*: (.*)", cpus.read_text(encoding="utf-8"))
    return (
        f"{os.cpu_count()} cores of {named[1] if named else platform.processor()}, "
        f"{psutil.virtual_memory().total / 2**30:.0f} GB, {platform.system()}, "
        f"Python {platform.python_version()}"
    )


def markdown(rows, seed):
    lines = [
        f"On {hardware()}, with the seed {seed}.",
        "Inputs are simulated unless marked real. Times are wall times, with CPU seconds in "
        "brackets.",
        "",
        _line(_TITLES),
        "|---" * len(_TITLES) + "|",
    ]
    return "\n".join([*lines, *map(row_line, rows)])


def row_line(row):
    cells = {column: _time(timing) for column, timing in row.timings.items()}
    if cold := cells.get("REST cold"):
        cells["REST"] = "; ".join(filter(None, [cells.get("REST"), f"cold {cold}"]))
    warm = row.timings.get("CLI warm")
    return _line(
        [
            row.feature,
            ": ".join(filter(None, [row.size, row.amount])),
            *(cells.get(column, "") for column in _TITLES[2:-1]),
            f"{warm.peak_mb:,.0f} MB" if warm else "",
        ]
    )


def _time(timing):
    if timing.wall_s < _CPU_SHOWN_FROM_S:
        return f"{1000 * timing.wall_s:.0f} ms"
    digits = 2 if timing.wall_s < 1 else 1 if timing.wall_s < 10 else 0
    return f"{timing.wall_s:.{digits}f} s ({timing.cpu_s:.{digits}f})"


def _line(cells):
    return f"| {' | '.join(cells)} |"
