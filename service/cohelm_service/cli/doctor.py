"""`doctor`."""

import textwrap
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from cohelm_models.errors import CohelmError
from cohelm_service.cli.output import AsJson, report, say
from cohelm_service.cli.serve import DEFAULT_DATA, Data, Port, lab_config

if TYPE_CHECKING:
    from cohelm_service.doctor.findings import Finding

_MARGIN = 22


def doctor(
    config: Annotated[Path | None, typer.Option(help="The lab's TOML configuration.")] = None,
    data: Data = DEFAULT_DATA,
    port: Port = None,
    link: Annotated[str | None, typer.Option(help="As for `cohelm serve`.")] = None,
    controller: Annotated[
        str | None,
        typer.Option(help="On a game's machine: try the link to the daemon at this address."),
    ] = None,
    ready: Annotated[
        bool, typer.Option("--ready", help="Take an absent sensor or game for a fault.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Check the installation, the data folder, ports, streams and the game link."""
    from cohelm_service.doctor.examination import examine

    say("Checking. This takes a few seconds.")
    read_lab = partial(lab_config, config, port=port, link=link)
    findings = list(examine(read_lab, data, controller, ready))
    faults = [finding.check for finding in findings if finding.verdict == "fault"]
    report(
        as_json,
        {"ok": not faults, "checks": [asdict(finding) for finding in findings]},
        "\n".join(map(_describe, findings)) + ("" if faults else "\nNo fault is found."),
    )
    if faults:
        raise CohelmError(f"Faults are found in: {', '.join(faults)}.")


def _describe(finding: "Finding") -> str:
    verdict = "FAULT" if finding.verdict == "fault" else finding.verdict
    texts = [finding.detail, *([f"Fix: {finding.fix}"] if finding.fix else [])]
    lines = (
        line
        for text in texts
        for line in textwrap.wrap(text, 78, break_long_words=False, break_on_hyphens=False)
    )
    return f"{verdict:5} {finding.check} ".ljust(_MARGIN) + f"\n{' ' * _MARGIN}".join(lines)
