"""`evc --experiment`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from cohelm_service.cli.output import columns, write_output

if TYPE_CHECKING:
    from cohelm_offline.parallel.workers import Workers

_USUAL_BATCHES = {"ring": 100, "chain": 100, "lake": 3}


def rerun_experiment(
    folder: Path, env: str | None, count: int | None, seed: int, workers: "Workers"
) -> tuple[dict[str, Any], str]:
    """Write the trials, their table and the figure. Returns the result and its text."""
    from cohelm_offline.evc.experiment import run_experiment, summarize_gains
    from cohelm_offline.evc.figure import draw_selection_rates

    usual = {env: _USUAL_BATCHES[env]} if env else _USUAL_BATCHES
    batches = usual if count is None else dict.fromkeys(usual, count)
    folder.mkdir(parents=True, exist_ok=True)
    trials = run_experiment(batches, seed, workers)
    gains = summarize_gains(trials).round(4).reset_index()
    write_output(trials, folder / "evc-trials.csv")
    write_output(gains, folder / "evc-gains.csv")
    draw_selection_rates(trials, folder / "evc-selection-rates.png")
    table = columns(
        list(gains.columns),
        ([*row[:2], *(f"{gain:z.2f}" for gain in row[2:])] for row in gains.to_numpy()),
    )
    records = gains.to_dict("records")
    return (
        {"gains": records, "batches": batches, "out": str(folder), "simulated": True},
        f"Gain over the trivial policy on simulated batches, as a share of the optimum:\n{table}\n"
        f"The trials, this table and the selection rates: {folder}",
    )
