"""`conform`."""

from contextlib import closing
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

import typer

from cohelm_models.errors import CohelmError
from cohelm_service.cli.lab_options import LabFile, TaskFile, read_lab
from cohelm_service.cli.output import AsJson, report, say

if TYPE_CHECKING:
    from cohelm_service.link.conformance.findings import Finding


def conform(
    link: Annotated[str, typer.Option(help="Where the game connects.")] = "tcp://127.0.0.1:5577",
    wait: Annotated[
        int, typer.Option(min=1, help="Seconds for the game to connect, and to end a mission.")
    ] = 120,
    config: LabFile = None,
    task: TaskFile = None,
    as_json: AsJson = False,
) -> None:
    """Play the controller for a game, and say which rules of the link it breaks."""
    from cohelm_service.link.conformance.examination import UNSEEN, Examination

    findings = []
    with closing(Examination(link, read_lab(config, task).task, wait, say)) as examination:
        for finding in examination.findings():
            say(f"{finding.verdict:8} {finding.check}")
            findings.append(finding)
    failed = [finding.check for finding in findings if finding.verdict == "failed"]
    passed = sum(finding.verdict == "passed" for finding in findings)
    report(
        as_json,
        {
            "conforms": not failed,
            "game": examination.game_name,
            "checks": [asdict(finding) for finding in findings],
            "not_checked": UNSEEN,
        },
        "".join(_describe(finding) for finding in findings if finding.problem)
        + f"\n{passed} of {len(findings)} checks passed. Not checked: {UNSEEN}.",
    )
    if failed:
        raise CohelmError(f"The game does not conform. It failed: {', '.join(failed)}.")


def _describe(finding: "Finding") -> str:
    return f"\n{finding.check} ({finding.verdict}): {finding.problem}\n  Fix: {finding.fix}\n"
