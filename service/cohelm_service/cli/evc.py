"""`evc`."""

import time
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from cohelm_models.errors import CohelmError
from cohelm_service.cli.models import ClusterAddress
from cohelm_service.cli.output import (
    AsJson,
    Seed,
    check_apart,
    columns,
    progress_bars,
    report,
    say,
    write_output,
)

if TYPE_CHECKING:
    from cohelm_offline.evc import Selection
    from cohelm_offline.parallel.workers import Workers

_EXPERIMENT_BATCHES = {"ring": 100, "chain": 100, "lake": 3}
_CANDIDATES_SHOWN = 12
_POLICY_COLUMNS = ["state", "action", "probability"]
_FILE_OPTIONS = {"file", "terminal", "start", "unseen_reward"}
_EXPERIMENT_OPTIONS = {"experiment", "batches", "env", "jobs", "cluster", "seed", "as_json"}


def evc(
    context: typer.Context,
    file: Annotated[
        Path | None, typer.Argument(help="A CSV file of state, action, reward, next_state.")
    ] = None,
    env: Annotated[str | None, typer.Option(help="Simulate ring, chain or lake instead.")] = None,
    episodes: Annotated[
        int | None, typer.Option(help="To simulate; by default 7, or 9 on the lake.")
    ] = None,
    terminal: Annotated[
        list[str] | None, typer.Option(help="A state that ends an episode. May be repeated.")
    ] = None,
    start: Annotated[
        list[str] | None, typer.Option(help="A first state, if not the table's. May be repeated.")
    ] = None,
    unseen_reward: Annotated[
        float | None, typer.Option(help="For transitions that are not in the table.")
    ] = None,
    discount: Annotated[float, typer.Option(help="By which policies are judged.")] = 0.9,
    risk: Annotated[str, typer.Option(help="var or cvar.")] = "var",
    level: Annotated[float, typer.Option(help="The quantile that counts as the bad case.")] = 0.25,
    alpha: Annotated[float, typer.Option(help="The chance that an interval misses it.")] = 0.01,
    tolerance: Annotated[
        float, typer.Option(help="An interval's width, as a share of the values' range.")
    ] = 0.01,
    cap: Annotated[int, typer.Option(help="The most models for one candidate.")] = 200_000,
    solved_models: Annotated[
        int | None, typer.Option(help="Models solved for candidates; 3, or 10 on the lake.")
    ] = None,
    deterministic: Annotated[
        bool, typer.Option("--deterministic", help="Leave out SPIBB and BOPAH.")
    ] = False,
    share_models: Annotated[
        bool, typer.Option("--share-models", help="Judge all candidates on the same models.")
    ] = False,
    out: Annotated[Path | None, typer.Option(help="Write the selected policy to this CSV.")] = None,
    experiment: Annotated[
        Path | None, typer.Option(help="Rerun the thesis's Tables 5.2 and 5.3 into this folder.")
    ] = None,
    batches: Annotated[
        int | None, typer.Option(help="Of each size in the experiment; 100, or 3 on each lake.")
    ] = None,
    jobs: Annotated[int, typer.Option(help="Cores to use; -1 for all.")] = -1,
    cluster: ClusterAddress = None,
    seed: Seed = 0,
    as_json: AsJson = False,
) -> None:
    """Choose a risk-aware policy for an MDP from a batch of transitions."""
    _check_options(context)
    if out:
        check_apart(out, [file] if file else [], _POLICY_COLUMNS)

    from cohelm_offline.evc import Settings, environment, read_transitions, select
    from cohelm_offline.evc.selection import load_kernels
    from cohelm_offline.parallel.workers import open_workers

    world = None if env is None else environment(env, seed)
    if experiment:
        usual = {env: _EXPERIMENT_BATCHES[env]} if env else _EXPERIMENT_BATCHES
        sizes = usual if batches is None else dict.fromkeys(usual, batches)
        with progress_bars() as advance, open_workers(jobs, advance, cluster) as workers:
            result, text = _run_experiment(experiment, sizes, seed, workers)
        report(as_json, result, text)
        return

    if solved_models is None:
        solved_models = (world or Settings).solved_models
    settings = Settings(
        discount=discount,
        risk=risk.lower(),
        level=level,
        alpha=alpha,
        tolerance=tolerance,
        cap=cap,
        solved_models=solved_models,
        baselines=("bcr", "norbu") if deterministic else Settings.baselines,
        share_models=share_models,
    )
    if world:
        batch = world.collect(world.most_episodes if episodes is None else episodes, seed)
    elif file:
        batch = read_transitions(
            file, terminal=terminal or (), start=start or (), unseen_reward=unseen_reward
        )

    load_kernels()
    with progress_bars() as advance, open_workers(jobs, advance, cluster) as workers:
        began = time.perf_counter()
        selection = select(batch, settings, seed=seed, workers=workers)
        select_s = time.perf_counter() - began
    result = _describe(selection) | {"select_s": select_s, "simulated": world is not None}
    if world:
        optimal = world.model.optimal_policy(discount)
        result["optimal_value"] = world.model.performance(optimal, discount)
        for name, one in selection.candidates.items():
            result["candidates"][name]["true_value"] = world.model.performance(one.policy, discount)
    if out:
        _write_policy(result["policy"], out)
    for note in selection.notes:
        say(note)
    report(as_json, result, _as_text(result))


def _check_options(context: typer.Context) -> None:
    """Refuse an option that would have no effect."""
    options = {str(option.name): option for option in context.command.params}
    given = {n for n, option in options.items() if context.params[n] not in (option.default, ())}
    if "experiment" in given:
        source, idle = "--experiment", given - _EXPERIMENT_OPTIONS
    elif "env" in given:
        source, idle = "--env", given & {"batches", *_FILE_OPTIONS}
    elif "file" in given:
        source, idle = "a file", given & {"batches", "episodes"}
    else:
        raise CohelmError("Give a table of transitions, or --env ring, chain or lake.")
    for name in sorted(idle):
        shown = "A file" if name == "file" else options[name].opts[0]
        raise CohelmError(f"{shown} does not go with {source}.")


def _describe(selection: "Selection") -> dict[str, Any]:
    from cohelm_offline.evc.uno import uno_choices

    batch, settings = selection.batch, selection.settings
    ranked = {name: selection.candidates[name] for name in selection.ranking(settings.risk)}
    policies = {name: one.policy for name, one in selection.candidates.items()}
    return {
        "selected": selection.selected,
        "policy": batch.label_policy(selection.policy),
        "guarantee": dict(zip(("at_least", "probability"), selection.guarantee, strict=True)),
        "cap_hit": bool(selection.capped),
        "models_sampled": selection.models_sampled,
        "candidates": {
            name: {"var": one.estimate.var, **asdict(one.estimate), "twins": one.twins}
            for name, one in ranked.items()
        },
        "uno_selected": batch.steps and uno_choices(batch, policies, settings)[settings.risk],
        "states": batch.states,
        "actions": batch.actions,
        "terminal": [state for state, end in zip(batch.states, batch.terminal, strict=True) if end],
        "transitions": float(batch.counts.sum()),
        "settings": asdict(settings),
        "notes": selection.notes,
    }


def _as_text(result: dict[str, Any]) -> str:
    candidates, guarantee = result["candidates"], result["guarantee"]
    rows = [
        (
            name,
            *(f"{value:.4g}" for value in (*one["interval"], one["cvar"], one["mean"])),
            f"{one['models']:,}{'' if one['settled'] else ' (cap)'}",
            f"{one['true_value']:.4g}" if result["simulated"] else "",
        )
        for name, one in list(candidates.items())[:_CANDIDATES_SHOWN]
    ]
    truth = "true value" if result["simulated"] else ""
    choices = [
        (state, ", ".join(a if p == 1 else f"{a} {p:.0%}" for a, p in odds.items()))
        for state, odds in result["policy"].items()
    ]
    lines = [
        f"The best {len(rows)} of {len(candidates)} candidates, from {result['transitions']:,.0f} "
        f"{'simulated ' if result['simulated'] else ''}transitions and "
        f"{result['models_sampled']:,} posterior models:",
        columns(("candidate", "VaR from", "to", "CVaR", "mean", "models", truth), rows),
        f"\n{columns(('state', 'action'), choices)}\n",
        f"Selected {result['selected']}. With a posterior probability of at least "
        f"{guarantee['probability']:.4g}, its value is {guarantee['at_least']:.4g} or more.",
    ]
    if result["simulated"]:
        lines.append(f"The true optimum is {result['optimal_value']:.4g}.")
    if result["uno_selected"]:
        lines.append(f"UnO would select {result['uno_selected']}.")
    return "\n".join(lines)


def _write_policy(policy: dict[str, dict[str, float]], out: Path) -> None:
    import pandas as pd

    rows = [(state, *choice) for state, odds in policy.items() for choice in odds.items()]
    write_output(pd.DataFrame(rows, columns=_POLICY_COLUMNS), out)


def _run_experiment(
    folder: Path, batches: dict[str, int], seed: int, workers: "Workers"
) -> tuple[dict[str, Any], str]:
    from cohelm_offline.evc.experiment import run_experiment, summarize_gains
    from cohelm_offline.evc.figure import draw_selection_rates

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
