"""`meta`."""

import io
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from cohelm_models.errors import CohelmError
from cohelm_service.cli.output import AsJson, Seed, columns, progress_bars, report, say

if TYPE_CHECKING:
    from cohelm_offline.meta import Domain

_FEWEST_SIZES, _SMALLEST_SIZE = 3, 2
_COLUMNS = {
    "success_rate": "success",
    "return": "return",
    "queries": "queries",
    "free_queries": "of them free",
    "observations": "observations",
}


def meta(
    file: Annotated[Path | None, typer.Argument(help="A domain of your own, as TOML.")] = None,
    env: Annotated[str | None, typer.Option(help="A built-in domain: blocks or box.")] = None,
    size: Annotated[int | None, typer.Option(help="How many blocks, parts or the like.")] = None,
    count: Annotated[
        list[str] | None, typer.Option(help="Objects of any type, as arm=1. May be repeated.")
    ] = None,
    oracle: Annotated[str, typer.Option(help="simulated, or person: you.")] = "simulated",
    noise: Annotated[
        float, typer.Option(min=0, max=1, help="The simulated oracle's share of random answers.")
    ] = 0.05,
    episodes: Annotated[int, typer.Option(min=1, max=1_000, help="Of each learner.")] = 8,
    runs: Annotated[
        int, typer.Option(min=1, max=1_000, help="Simulated learners, each with a new truth.")
    ] = 5,
    particles: Annotated[int, typer.Option(min=1, max=10_000, help="Of each learner.")] = 100,
    gain: Annotated[
        str | None, typer.Option(help="What an answer is valued by: information or value.")
    ] = None,
    open_cost: Annotated[float | None, typer.Option(help="Of asking what to do.")] = None,
    yes_no_cost: Annotated[float | None, typer.Option(help="Of a yes/no question.")] = None,
    observe_cost: Annotated[float | None, typer.Option(help="Of a demonstration.")] = None,
    trust: Annotated[
        float | None, typer.Option(help="In answers, between 0.5 and 1. Lower it for more noise.")
    ] = None,
    plot: Annotated[
        Path | None, typer.Option(help="Write a PNG of queries at each size from 2 up.")
    ] = None,
    seed: Seed = 0,
    as_json: AsJson = False,
) -> None:
    """Learn a task by executing, asking or observing, and compare that with other ways."""
    from cohelm_offline.meta import Process, Uct
    from cohelm_offline.meta.experiment import Run, Settings, compare, summary
    from cohelm_offline.meta.terminal import TerminalOracle

    if oracle not in ("simulated", "person"):
        raise CohelmError(f"There is no oracle {oracle!r}. Choose from: simulated, person.")
    costs = {"open_cost": open_cost, "yes_no_cost": yes_no_cost, "observe_cost": observe_cost}
    terms = costs | {"gain": gain, "trust": trust}
    domain = _domain(file, env, size, count or [])
    domain = domain.with_terms(**{key: one for key, one in terms.items() if one is not None})
    sizes = _sizes_to_plot(plot, domain, runs, oracle) if plot else ()
    planner, settings = Uct(Process(domain)), Settings(episodes, runs, particles, noise, seed)

    growth = None
    if oracle == "person":
        if isinstance(sys.stdin, io.TextIOWrapper):
            sys.stdin.reconfigure(errors="replace")
        person = TerminalOracle(planner.process, sys.stdin, say)
        played = {"meta": [person.teach(Run(planner, settings, 0))]}
    else:
        with progress_bars() as advance:
            played = compare(planner, settings, progress=advance)
            if plot:
                from cohelm_offline.meta.growth import draw_growth, fit_growth, measure_growth

                points = measure_growth(domain, sizes, settings, advance)
                draw_growth({domain.name: points}, plot)
                growth = fit_growth(points) | {"plot": str(plot)}
    methods = {method: summary(each) for method, each in played.items()}
    result = {
        "queries": methods["meta"]["queries"],
        "success_rate": methods["meta"]["success_rate"],
        "methods": methods,
        "growth": growth,
        "domain": domain.name,
        "oracle": oracle,
        "runs": len(played["meta"]),
        "episodes": len(played["meta"][0]),
        "simulated": True,
    }
    report(as_json, result, _as_text(result))


def _domain(file: Path | None, env: str | None, size: int | None, counts: list[str]) -> "Domain":
    from cohelm_offline.meta.domain import BUILT_IN, Domain

    if (file is None) == (env is None):
        raise CohelmError("Give either a domain file, or --env blocks or box.")
    if file and str(file) in BUILT_IN and not file.is_file():
        raise CohelmError(f"There is no file {file}. For the built-in domain, give --env {file}.")
    domain = Domain.read(file) if file else Domain.built_in(str(env))
    wanted = {} if size is None else {domain.sized_type(): size}
    for text in counts:
        kind, _, number = map(str.strip, text.partition("="))
        if not number.isdecimal() or len(number) > 9:
            raise CohelmError(f"--count takes a type and a number, as arm=1, and not {text!r}.")
        if kind in wanted:
            raise CohelmError(f"The count of {kind} is given twice.")
        wanted[kind] = int(number)
    return domain.with_counts(wanted)


def _sizes_to_plot(plot: Path, domain: "Domain", runs: int, oracle: str) -> range:
    sizes = range(_SMALLEST_SIZE, len(domain.taking_part(domain.sized_type())) + 1)
    if plot.suffix.lower() != ".png" or plot.is_dir():
        raise CohelmError(f"--plot writes a picture, so {plot} must be a file that ends in .png.")
    if oracle == "person" or runs < 2 or len(sizes) < _FEWEST_SIZES:
        raise CohelmError("--plot needs the simulated oracle, --runs 2 and --size 4, or more.")
    return sizes


def _as_text(result: dict[str, Any]) -> str:
    if not result["episodes"]:
        return "No episode was finished."

    def cell(method: dict[str, Any], key: str) -> str:
        error = method["standard_errors"][key]
        return f"{method[key]:z.2f}" + ("" if error is None else f" ({error:.2f})")

    rows = (
        [name, *(cell(one, key) for key in _COLUMNS)] for name, one in result["methods"].items()
    )
    by_episode = result["methods"]["meta"]["by_episode"]
    lines = [
        f"{result['domain']}, simulated. Runs: {result['runs']}. Episodes in each: "
        f"{result['episodes']}.",
        columns(["method", *_COLUMNS.values()], rows),
        "Return is of an episode, less the cost of help. Counts are of a whole run."
        + " Standard errors are in brackets." * (result["runs"] > 1),
        "Queries by episode: " + " ".join(f"{one:.1f}" for one in by_episode["queries"]),
        "Success by episode: " + " ".join(f"{one:.1f}" for one in by_episode["success_rate"]),
    ]
    if growth := result["growth"]:
        stay = "stay within" if growth["within_bound"] else "exceed"
        grow = "grow" if growth["faster_than_linear"] else "are not shown to grow"
        low, high = growth["curvature"]
        lines.append(
            f"Wrote {growth['plot']}. Queries {stay} the bound, and {grow} faster than the "
            f"length: their curvature is {low:z.4f} to {high:z.4f}."
        )
    return "\n".join(lines)
