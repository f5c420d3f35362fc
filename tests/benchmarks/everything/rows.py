"""Timing each feature through each interface, as the rows of the table."""

import os
import tempfile
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from unittest import mock

from tests.benchmarks.everything import routes, visits
from tests.benchmarks.everything.stopwatch import Timing, best_of, stopwatch, time_command
from tests.docs.commands import COMMANDS


@dataclass
class Row:
    feature: str
    size: str
    amount: str = ""
    timings: dict[str, Timing] = field(default_factory=dict)
    """By column."""
    parts: dict[str, Timing] = field(default_factory=dict)
    """Where a row gives the slowest of several."""


def help_rows(sizes, temperatures):
    lines = ["--help", *(f"{name} --help" for name in COMMANDS)]
    parts = {line: best_of(partial(time_command, line.split(), None), most=2) for line in lines}
    yield Row("--help", "", timings={"CLI warm": parts.pop("--help")})
    slowest = {"CLI warm": _slowest(parts)}
    yield Row("COMMAND --help", "", f"slowest of {len(parts)}", slowest, parts)


def feature_rows(feature, sizes, temperatures):
    """Compiling takes as long for any input, so only the first size is run cold."""
    is_cold = "cold" in temperatures and feature.compiles
    with _new_cache() if is_cold else nullcontext() as in_new_cache:
        for inputs in sizes if feature.has_sizes else sizes[:1]:
            row = Row(feature.name, inputs.size * feature.has_sizes)
            row.amount = feature.amount.format_map(inputs)
            arguments = [word.format_map(inputs) for word in feature.line.split()]
            run = partial(_time_line, arguments, feature.ready_on, inputs)
            is_first = inputs is sizes[0]
            with in_new_cache() if is_cold else nullcontext():
                if is_first and is_cold:
                    row.timings["CLI cold"] = run()
                elif is_first and "warm" in temperatures:
                    run()  # Fills the usual cache.
                if "warm" in temperatures:
                    row.timings["CLI warm"] = best_of(run)
            if feature.python and "warm" in temperatures:
                call = partial(_time_call, feature.python, inputs)
                if is_first:
                    call()  # Imports, and loads kernels.
                row.timings["Python"] = best_of(call)
            yield row


def live_rows(sizes, temperatures):
    inputs, found = sizes[0], {}
    with _new_cache() as in_new_cache, in_new_cache() if "cold" in temperatures else nullcontext():
        for temperature in temperatures:
            with _scratch(inputs) as folder:
                column = "REST cold" if temperature == "cold" else "REST"
                found[column] = visits.visit_live(inputs, folder)
    yield from _route_rows(routes.LIVE, found, "", "")


def stored_rows(sizes, temperatures):
    for inputs in sizes if "warm" in temperatures else ():
        timings = visits.visit_stored(inputs)
        amount = f"{inputs.people} people"
        yield from _route_rows(routes.STORED, {"REST": timings}, inputs.size, amount)
        if trained := timings.get(routes.TRAINING):
            yield Row("train", inputs.size, timings={"REST": trained})


def _route_rows(groups, timings_by_column, size, amount):
    """A route that the visit left out is a KeyError here."""
    for name, group in groups.items():
        counted = f"slowest of {len(group)} routes" * (len(group) > 1)
        row = Row(f"API: {name}", size, ", ".join(filter(None, [amount, counted])))
        for column, timings in timings_by_column.items():
            row.parts = {route: timings[route] for route in group}
            row.timings[column] = _slowest(row.parts)
        yield row


def _slowest(timings):
    return max(timings.values(), key=lambda timing: timing.wall_s)


@contextmanager
def _new_cache():
    """Gives a context in which new processes keep their kernels in a folder that began empty."""
    with tempfile.TemporaryDirectory() as folder:
        yield partial(mock.patch.dict, os.environ, NUMBA_CACHE_DIR=folder)


@contextmanager
def _scratch(inputs):
    with tempfile.TemporaryDirectory(dir=inputs.folder) as folder:
        yield Path(folder)


def _time_line(arguments, ready_on, inputs):
    with _scratch(inputs) as folder:
        timing = time_command([*arguments, "--json"], folder, ready_on)
        # A rehearsal is slow, and other features need one.
        if (folder / "study").is_dir() and not (inputs.folder / "study").exists():
            (folder / "study").rename(inputs.folder / "study")
    return timing


def _time_call(call, inputs):
    with _scratch(inputs) as folder, stopwatch() as timing:
        call(inputs, folder / "out")
    return timing
