"""`symmetry`."""

import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import Annotated

import typer

from cohelm_models.errors import CohelmError
from cohelm_service.cli import symmetry_results
from cohelm_service.cli.options import Terminal, UnseenReward, refuse_unused
from cohelm_service.cli.output import (
    AsJson,
    Seed,
    check_apart,
    progress_bars,
    report,
    say,
    write_output,
)

_DISCRETE = {"tolerance", "out"}
_OPTIONS = {
    "grid": {"env", "variant", "steps", *_DISCRETE},
    "bounded-grid": {"env", "steps", *_DISCRETE},
    "cartpole": {"env", "steps", "quantile"},
    "acrobot": {"env", "steps", "quantile"},
    "a table of transitions": {"terminal", "unseen_reward", *_DISCRETE},
    "a window table": {"by", "task", *_DISCRETE},
    "a file of arrays": {"quantile"},
}
"""What each source takes, of the options that not all do."""


def symmetry(
    context: typer.Context,
    file: Annotated[
        Path | None, typer.Argument(help="A table of transitions or of windows, or .npz arrays.")
    ] = None,
    maps: Annotated[
        list[Path] | None,
        typer.Option("--map", help="A transformation, as .toml or .py. May be repeated."),
    ] = None,
    env: Annotated[
        str | None, typer.Option(help="Simulate grid, bounded-grid, cartpole or acrobot instead.")
    ] = None,
    variant: Annotated[int, typer.Option(help="Of the grid: 1 slips most, and 4 never.")] = 1,
    steps: Annotated[
        int | None, typer.Option(help="To simulate; 10,000 on a grid, and otherwise 1,000.")
    ] = None,
    only: Annotated[
        list[str] | None, typer.Option(help="Test just this transformation. May be repeated.")
    ] = None,
    terminal: Terminal = None,
    unseen_reward: UnseenReward = None,
    by: Annotated[
        list[str] | None, typer.Option(help="A feature that makes a window's state; the reward.")
    ] = None,
    task: Annotated[
        Path | None, typer.Option(help="A window table's task file, if not Firefighter.")
    ] = None,
    tolerance: Annotated[
        float, typer.Option(help="The largest gap in probability that counts as none.")
    ] = 0.1,
    quantile: Annotated[
        float, typer.Option(help="Of the batch's densities, which an image must exceed.")
    ] = 0.1,
    force: Annotated[
        bool, typer.Option("--force", help="Augment with what is not accepted too.")
    ] = False,
    out: Annotated[Path | None, typer.Option(help="Write the batch as a CSV for evc.")] = None,
    arrays: Annotated[Path | None, typer.Option(help="Write the batch as .npz arrays.")] = None,
    seed: Seed = 0,
    as_json: AsJson = False,
) -> None:
    """Test alleged symmetries of a batch of transitions, and augment it with those that hold."""
    from cohelm_offline.evc.settings import check_choice
    from cohelm_offline.symmetry import Grid, cases

    source = _find_source(file, env)
    refuse_unused(context, set().union(*_OPTIONS.values()) - _OPTIONS[source], source)
    _check_outputs(out, arrays, [*filter(None, [file]), *(maps or ())])
    # What a user's own code prints must stay out of the result.
    with redirect_stdout(sys.stderr):
        own = cases.read_transformations(maps or ())
    if file is None and "grid" in source:
        grid = Grid(variant) if source == "grid" else Grid(4, bounded=True)
        case = cases.of_grid(grid, 10_000 if steps is None else steps, seed)
    elif file is None:
        case = cases.of_control(source, 1_000 if steps is None else steps, seed)
    elif source == "a window table":
        case = cases.of_windows(file, by or (), task)
    elif source == "a file of arrays":
        case = cases.of_arrays(file)
    else:
        case = cases.of_transitions(file, terminal or (), unseen_reward)

    alleged = own or case.transformations
    if not alleged:
        raise CohelmError("Give a transformation to test, as --map FILE.toml or --map FILE.py.")
    for name in only or ():
        check_choice("transformation", name, tuple(alleged))
    alleged = {name: alleged[name] for name in only or alleged}
    with progress_bars() as advance, redirect_stdout(sys.stderr):
        verdicts = case.assess(alleged, tolerance, quantile, seed, advance)
    used = {name: alleged[name] for name, one in verdicts.items() if one.accepted or force}
    with redirect_stdout(sys.stderr):
        gains = case.gains(alleged)
        if out:
            write_output(case.table(list(used.values())), out)
        if arrays:
            case.write_arrays(list(used.values()), arrays)

    result = symmetry_results.describe(verdicts) | {
        "augmented_with": list(used),
        "gain": gains,
        "transitions": case.size,
        "simulated": case.simulated,
        "written": [str(path) for path in (out, arrays) if path],
    }
    for note in case.notes:
        say(note)
    if arrays and case.lacks:
        say(f"{file} has no {' or '.join(sorted(case.lacks))}, so {arrays} has none either.")
    if used and result["written"] and source == "a table of transitions" and unseen_reward is None:
        say("Images that the table lacks get a cautious guess of reward: see --unseen-reward.")
    report(as_json, result, symmetry_results.as_text(result))


def _find_source(file: Path | None, env: str | None) -> str:
    from cohelm_offline.evc.settings import check_choice

    if file and file.suffix.lower() == ".npz":
        return "a file of arrays"
    if file:
        from cohelm_offline.evc.transition_rows import lists_transitions

        return "a table of transitions" if lists_transitions(file) else "a window table"
    if env is None:
        raise CohelmError("Give a file, or --env grid, bounded-grid, cartpole or acrobot.")
    check_choice("environment", env, tuple(name for name in _OPTIONS if "env" in _OPTIONS[name]))
    return env


def _check_outputs(out: Path | None, arrays: Path | None, inputs: list[Path]) -> None:
    from cohelm_offline.symmetry.samples import check_replaceable

    if out and out.suffix.lower() == ".npz":
        raise CohelmError("--out writes a CSV. For arrays, give --arrays.")
    if out:
        from cohelm_offline.symmetry.transition_table import COLUMNS

        check_apart(out, inputs, COLUMNS)
    if arrays and arrays.suffix.lower() != ".npz":
        raise CohelmError(f"--arrays writes NumPy's format, so {arrays} must end in .npz.")
    if arrays and arrays.resolve() in map(Path.resolve, inputs):
        raise CohelmError(f"{arrays} is the batch itself. Give --arrays another name.")
    if arrays:
        check_replaceable(arrays)
