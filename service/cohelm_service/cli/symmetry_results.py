"""What `symmetry` prints about its tests."""

from collections.abc import Callable
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from cohelm_service.cli.output import columns

if TYPE_CHECKING:
    from cohelm_offline.symmetry import Verdict


def describe(verdicts: "dict[str, Verdict]") -> dict[str, Any]:
    return {
        "confidence": {name: one.confidence for name, one in verdicts.items()},
        "equivalence": {
            name: {"finding": test.finding, **asdict(test)}
            for name, one in verdicts.items()
            if (test := one.equivalence)
        },
        "accepted": [name for name, one in verdicts.items() if one.accepted],
    }


def as_text(result: dict[str, Any]) -> str:
    tests, gains = result["equivalence"], result["gain"]
    shown: dict[str, Callable[[str], str]] = {
        "transformation": str,
        "confidence": lambda name: f"{result['confidence'][name]:.2f}",
    }
    if tests:
        shown["gap"] = lambda name: "{:.3f} to {:.3f}".format(*tests[name]["interval"])
        shown["compared"] = lambda name: f"{tests[name]['coverage']:.0%}"
        shown["test"] = lambda name: tests[name]["finding"]
    shown["accepted"] = lambda name: "yes" if name in result["accepted"] else "no"
    if gains:
        shown["gain if used"] = lambda name: f"{gains[name]:+z.2f}"
    rows = ([cell(name) for cell in shown.values()] for name in result["confidence"])
    rule = "".join({f" and a gap shown to be below {t['tolerance']:g}" for t in tests.values()})
    lines = [
        f"From {result['transitions']:,} {'simulated ' * result['simulated']}transitions:",
        columns(list(shown), rows),
        f"To be accepted takes a confidence above 0.5{rule}.",
    ]
    if any(test["finding"] == "undecided" for test in tests.values()):
        lines.append("Undecided means that this batch shows neither a difference nor its absence.")
    images = ", ".join(result["augmented_with"]) or "nothing"
    return "\n".join(
        lines + [f"Wrote {path}, augmented with {images}." for path in result["written"]]
    )
