"""`import`, `simulate` and `replay`: the commands that write a table."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from cohelm_models.errors import CohelmError
from cohelm_service.cli.output import (
    AsJson,
    Seed,
    check_apart,
    progress_bars,
    report,
    say,
    write_output,
)
from cohelm_service.cli.results import Unblind, unblinded

if TYPE_CHECKING:
    from cohelm_models.windows import WindowTable
    from cohelm_offline.importing.lab import Lab

MOST_SIMULATED = 5_000
"""Missions. The table of many more would be too large to read back."""

_Out = Annotated[Path, typer.Option(help="The CSV file to write.")]
LabFile = Annotated[
    Path | None,
    typer.Option(
        "--config", help="The lab's TOML file: its task, meters, screen, devices and streams."
    ),
]
TaskFile = Annotated[
    Path | None,
    typer.Option("--task", help="The task's TOML file; by default the lab's, or Firefighter."),
]


def read_lab(path: Path | None, task: Path | None = None) -> "Lab":
    from cohelm_offline.importing.lab import Lab
    from cohelm_service.missions.config import LabConfig

    config = LabConfig.read(path, task) if path else LabConfig(task=task)
    return Lab(config.task, config.devices, config.streams)


def import_sources(
    sources: Annotated[
        list[Path], typer.Argument(help="XDF files, record files, folders of them, or tables.")
    ],
    out: _Out,
    config: LabFile = None,
    task: TaskFile = None,
    participant: Annotated[
        str | None, typer.Option(help="Whose missions these are; by default as in sub-P01.")
    ] = None,
    remeasure: Annotated[
        bool,
        typer.Option(
            "--remeasure", help="Use today's features and meters, not those in each recording."
        ),
    ] = False,
    unblind: Unblind = None,
    as_json: AsJson = False,
) -> None:
    """Turn recordings into a window table. A data folder gives the missions that count."""
    from cohelm_offline.importing.sources import import_windows

    check_apart(out, sources, ["mission", "window"])
    lab = replace(read_lab(config, task), remeasure=remeasure)
    with _studies_unblinded(sources, unblind), progress_bars() as advance:
        table = import_windows(sources, partial(advance, "Reading files"), lab, participant)
    _write_windows(table, out, as_json)


def simulate(
    policy: Annotated[str, typer.Option(help="random, a fixed policy, or one of the bundle's.")],
    out: _Out,
    bundle: Annotated[str | None, typer.Option(help="A bundle's name or folder.")] = None,
    population: Annotated[str, typer.Option(help="lab or crowd.")] = "lab",
    people: Annotated[int, typer.Option(min=1)] = 18,
    missions: Annotated[int, typer.Option(min=1, help="For each person.")] = 4,
    carry_over: Annotated[
        bool, typer.Option("--carry-over", help="Let personal keep what it learns of a person.")
    ] = False,
    seed: Seed = 0,
    as_json: AsJson = False,
) -> None:
    """Write the window table of simulated players under a policy."""
    from cohelm_models.bundle import load_bundle
    from cohelm_offline import simulating

    if people * missions > MOST_SIMULATED:
        raise CohelmError(
            f"That makes {people * missions:,} missions, over the limit of {MOST_SIMULATED:,}."
        )
    check_apart(out, [], ["mission", "window", "action_probability", "simulated"])
    with progress_bars() as advance:
        table = simulating.simulate(
            policy,
            bundle=load_bundle(bundle) if bundle else None,
            population=population,
            people=people,
            missions=missions,
            carry_over=carry_over,
            seed=seed,
            progress=partial(advance, "Simulating missions"),
        )
    _write_windows(table, out, as_json)


def replay(
    source: Annotated[
        Path, typer.Argument(help="A recording, a record file, a folder of them or a window table.")
    ],
    out: _Out,
    bundle: Annotated[
        str | None, typer.Option(help="By default the one that a recording ran with.")
    ] = None,
    policy: Annotated[
        str | None, typer.Option(help="By default the one that ran, or else the selected one.")
    ] = None,
    config: LabFile = None,
    task: TaskFile = None,
    unblind: Unblind = None,
    seed: Seed = 0,
    as_json: AsJson = False,
) -> None:
    """Write the beliefs and actions that a bundle gives on missions already played."""
    from cohelm_models.bundle import load_bundle
    from cohelm_offline import replaying

    check_apart(out, [source], ["mission", "window", "belief", "action"])
    loaded = load_bundle(bundle) if bundle else None
    if loaded and loaded.simulated:
        say(f"The bundle {bundle} was trained on simulated players.")
    notes: list[str] = []
    lab = read_lab(config, task) if config or task else None
    with _studies_unblinded([source], unblind):
        decisions = replaying.replay(source, loaded, policy, seed, lab, notes.append)
    write_output(decisions, out)
    for note in notes:
        say(note)
    simulated = "simulated" in decisions and bool(decisions["simulated"].any())
    result = {
        "out": str(out),
        "missions": decisions["mission"].nunique(),
        "windows": len(decisions),
        "simulated": simulated,
        "notes": notes,
    }
    kind = " on simulated missions" * simulated
    report(as_json, result, f"Wrote {len(decisions):,} decisions{kind} to {out}.")


@contextmanager
def _studies_unblinded(sources: Iterable[Path], reason: str | None) -> Iterator[None]:
    from cohelm_models.study.reading import has_study
    from cohelm_offline.importing.finding import data_folder_of

    with ExitStack() as stack:
        for folder in map(data_folder_of, sources):
            if folder and has_study(folder):
                stack.enter_context(unblinded(folder, None, reason))
        yield


def _write_windows(table: "WindowTable", out: Path, as_json: bool) -> None:
    write_output(table.frame, out)
    for note in table.notes:
        say(note)
    scores = table.frame.groupby("mission")[table.task.reward].sum()
    result = {
        "out": str(out),
        "missions": len(scores),
        "windows": len(table.frame),
        "mean_score": float(scores.mean()),
        "features": table.features,
        "simulated": table.simulated,
        "notes": table.notes,
    }
    kind = "simulated mission" if table.simulated else "mission"
    report(
        as_json,
        result,
        f"Wrote {len(table.frame):,} window{'s' * (len(table.frame) > 1)} of "
        f"{len(scores):,} {kind}{'s' * (len(scores) > 1)} to {out}. "
        f"Mean score: {scores.mean():.1f}.",
    )
