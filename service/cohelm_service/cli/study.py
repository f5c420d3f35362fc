"""`study new`, `study show` and `study rehearse`."""

import secrets
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from cohelm_models.errors import CohelmError
from cohelm_service.cli.output import AsJson, Seed, progress_bars, report

if TYPE_CHECKING:
    from cohelm_models.study.definition import Study

app = typer.Typer(help="Write, check and rehearse a study.", no_args_is_help=True)

_Template = Annotated[str, typer.Option(help="thesis, or collection for a first data set.")]
_Longest = Annotated[
    float | None, typer.Option(min=1, help="Shorten every step to this many seconds at most.")
]
_Participants = Annotated[
    int | None, typer.Option(min=1, max=10_000, help="By default as many as are planned.")
]


@app.command()
def new(
    file: Annotated[Path, typer.Argument()] = Path("study.toml"),
    template: _Template = "thesis",
    participants: _Participants = None,
    bundle: Annotated[
        str | None, typer.Option(help="A built-in one, or one in the data folder's bundles.")
    ] = None,
    pilot: Annotated[bool, typer.Option("--pilot", help="Allows a simulated bundle.")] = False,
    longest: _Longest = None,
    seed: Annotated[
        int | None, typer.Option(min=0, max=2**32 - 1, help="Fixes the schedule; by default fresh.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Write a study file to edit, and to run with `cohelm serve --study`."""
    from cohelm_models.study.templating import study_from, template_text

    if file.exists():
        raise CohelmError(f"{file} exists. Give another name.")
    seed = secrets.randbits(32) if seed is None else seed
    text = template_text(
        template, longest, participants=participants, bundle=bundle, pilot=pilot, seed=seed
    )
    result, outline = _outline(study_from(text))
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(text, encoding="utf-8")
    report(as_json, {"file": str(file), **result}, f"Wrote {file}.\n{outline}")


@app.command()
def show(
    file: Annotated[Path, typer.Argument()] = Path("study.toml"), as_json: AsJson = False
) -> None:
    """Check a study file, and list its steps. It does not reveal the schedule."""
    from cohelm_models.study.definition import Study

    result, outline = _outline(Study.read(file))
    report(as_json, result, f"{outline}\nSteps: {', '.join(result['steps'])}")


@app.command()
def rehearse(
    data: Annotated[Path, typer.Option(help="A new folder for all that is recorded.")],
    participants: _Participants = None,
    study: Annotated[
        Path | None, typer.Option(help="A study file, in place of a template.")
    ] = None,
    template: _Template = "thesis",
    bundle: Annotated[str | None, typer.Option(help="By default the study's, or demo.")] = None,
    longest: _Longest = None,
    seed: Seed = 0,
    as_json: AsJson = False,
) -> None:
    """Run a whole study with simulated people, as fast as the computer can."""
    from cohelm_models.study.definition import Study
    from cohelm_models.study.templating import study_from, template_text
    from cohelm_service.study import rehearsal

    if study and longest:
        raise CohelmError("--longest shortens a template. In a study file, set each duration_s.")
    settings = {"seed": seed, "participants": participants}
    plan = Study.read(study) if study else study_from(template_text(template, longest, **settings))
    count = participants or plan.participants
    with progress_bars() as progress:
        missions = rehearsal.rehearse(data, plan, count, seed, bundle, progress).counted()
    windows = sum(attempt.windows for _, attempt in missions)
    report(
        as_json,
        {
            "simulated": True,
            "data": str(data),
            "participants": count,
            "missions": len(missions),
            "windows": windows,
        },
        f"Simulated {count} participants: {len(missions)} missions and {windows:,} windows that "
        f"count, in {data}.",
    )


def _outline(study: "Study") -> tuple[dict[str, Any], str]:
    from cohelm_models.study.schedule import balance_advice

    advice = balance_advice(study)
    result = {
        "title": study.title,
        "hash": study.hash,
        "participants": study.participants,
        "conditions": study.conditions,
        "steps": list(study.steps),
        "advice": advice,
    }
    summary = (
        f"{study.title}: {study.participants} participants, each with {len(study.steps)} steps and "
        f"{study.blocks} missions under {', '.join(study.conditions)}."
    )
    return result, f"{summary}\n{advice}" if advice else summary
