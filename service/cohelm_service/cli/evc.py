"""`evc`."""

import time
from pathlib import Path
from typing import Annotated

import typer

from cohelm_models.errors import CohelmError
from cohelm_service.cli import evc_results
from cohelm_service.cli.evc_experiment import rerun_experiment
from cohelm_service.cli.models import ClusterAddress
from cohelm_service.cli.options import Terminal, UnseenReward, refuse_unused
from cohelm_service.cli.output import AsJson, Seed, check_apart, progress_bars, report, say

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
    terminal: Terminal = None,
    start: Annotated[
        list[str] | None, typer.Option(help="A first state, if not the table's. May be repeated.")
    ] = None,
    unseen_reward: UnseenReward = None,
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
        check_apart(out, [file] if file else [], evc_results.POLICY_COLUMNS)

    from cohelm_offline.evc import Settings, environment, select
    from cohelm_offline.evc.selection import load_kernels
    from cohelm_offline.parallel.workers import open_workers

    world = None if env is None else environment(env, seed)
    if experiment:
        with progress_bars() as advance, open_workers(jobs, advance, cluster) as workers:
            result, text = rerun_experiment(experiment, env, batches, seed, workers)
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
        from cohelm_offline.evc import read_transitions

        batch = read_transitions(
            file, terminal=terminal or (), start=start or (), unseen_reward=unseen_reward
        )

    load_kernels()
    with progress_bars() as advance, open_workers(jobs, advance, cluster) as workers:
        began = time.perf_counter()
        selection = select(batch, settings, seed=seed, workers=workers)
        select_s = time.perf_counter() - began
    result = evc_results.describe(selection, world.model if world else None) | {
        "select_s": select_s
    }
    if out:
        evc_results.write_policy(result["policy"], out)
    for note in selection.notes:
        say(note)
    report(as_json, result, evc_results.as_text(result))


def _check_options(context: typer.Context) -> None:
    given = context.params
    if given["experiment"] is not None:
        refuse_unused(context, given.keys() - _EXPERIMENT_OPTIONS, "--experiment")
    elif given["env"] is not None:
        refuse_unused(context, {"batches", *_FILE_OPTIONS}, "--env")
    elif given["file"] is not None:
        refuse_unused(context, {"batches", "episodes"}, "a file")
    else:
        raise CohelmError("Give a table of transitions, or --env ring, chain or lake.")
