"""The meta policy against never asking, always asking and knowing the model, in simulation."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from cohelm_models.errors import CohelmError
from cohelm_models.meta.learner import Asking, Episode, Learner
from cohelm_models.meta.roles import Oracle, SimulatedOracle
from cohelm_offline.meta.planner import Uct
from cohelm_offline.meta.process import Simulation, State
from cohelm_offline.meta.unknowns import Model

Episodes: TypeAlias = Sequence[Episode[Model, State]]
Progress: TypeAlias = Callable[[str, int, int], None]

METHODS: dict[str, Asking] = {
    "meta": "meta",
    "never": "never",
    "always": "always",
    "informed": "never",
}
"""All four learn from what their actions do. The last starts out knowing the truth."""

MEASURES: dict[str, Callable[[Episode[Model, State]], float]] = {
    "success_rate": lambda episode: episode.success,
    "return": lambda episode: episode.reward - episode.cost,
    "seconds": lambda episode: episode.seconds,
    "queries": lambda episode: episode.count("query", "free query"),
    "free_queries": lambda episode: episode.count("free query"),
    "observations": lambda episode: episode.observations,
}
_SUMMED = ("queries", "free_queries", "observations")
"""Over a run's episodes. The others are means."""


@dataclass(frozen=True)
class Settings:
    episodes: int = 8
    runs: int = 5
    particles: int = 100
    noise: float = 0.05
    seed: int = 0


class _Certain(NamedTuple):
    """The prior of one who knows."""

    truth: Model

    def draw(self, generator: np.random.Generator) -> Model:
        return self.truth

    def nudge(self, model: Model, generator: np.random.Generator) -> Model:
        return model


class Run:
    """One learner in one world. The run's number fixes the truth, whatever the method."""

    def __init__(self, planner: Uct, settings: Settings, number: int, method: str = "meta") -> None:
        process, terms = planner.process, planner.process.domain.asking
        truth, world, oracle, learner = np.random.default_rng([settings.seed, number]).spawn(4)
        self.truth = process.unknowns.draw(truth)
        _check_solvable(planner, self.truth)
        prior = _Certain(self.truth) if method == "informed" else process.unknowns
        self.learner = Learner(planner, prior, terms, settings.particles, METHODS[method], learner)
        self._world, self._episodes = Simulation(process, self.truth, world), settings.episodes
        self._oracle = SimulatedOracle(planner, self.truth, settings.noise, terms.tie, oracle)

    def play(self, oracle: Oracle[State] | None = None) -> Iterator[Episode[Model, State]]:
        for _ in range(self._episodes):
            yield self.learner.run_episode(self._world, oracle or self._oracle)


def compare(
    planner: Uct,
    settings: Settings | None = None,
    methods: Sequence[str] = tuple(METHODS),
    progress: Progress = lambda stage, done, total: None,
) -> dict[str, list[Episodes]]:
    """Each method's runs, on the same truths."""
    settings = settings or Settings()
    runs: dict[str, list[Episodes]] = {method: [] for method in methods}
    for number in range(settings.runs):
        progress("Runs", number, settings.runs)
        for method in methods:
            runs[method].append(list(Run(planner, settings, number, method).play()))
    progress("Runs", settings.runs, settings.runs)
    return runs


def summary(runs: Sequence[Episodes]) -> dict[str, Any]:
    """Means over the runs, their standard errors, and means by episode. None where unknown."""
    result: dict[str, Any] = {"standard_errors": {}, "by_episode": {}}
    for name, measure in MEASURES.items():
        table = np.array([[measure(episode) for episode in run] for run in runs], float)
        result["by_episode"][name] = table.mean(axis=0).tolist()
        if not table.size:
            result[name], result["standard_errors"][name] = 0 if name in _SUMMED else None, None
            continue
        by_run = table.sum(axis=1) if name in _SUMMED else table.mean(axis=1)
        result[name], result["standard_errors"][name] = float(by_run.mean()), standard_error(by_run)
    return result


def standard_error(values: Sequence[float] | np.ndarray[Any, Any]) -> float | None:
    return float(np.std(values, ddof=1) / np.sqrt(len(values))) if len(values) > 1 else None


def _check_solvable(planner: Uct, truth: Model) -> None:
    process = planner.process
    name, start = process.domain.name, process.start(truth)
    if end := process.end(start):
        raise CohelmError(
            f"{name} ends in {end} before the first decision. Check `start` against the goal, the "
            "rules and what the activities need."
        )
    if planner.values(truth, start).max() <= 0:
        raise CohelmError(
            f"In {name}, even one who knows the unknowns cannot succeed, or only at a cost above "
            "reward.success. Check the goal and what the activities do, or raise that reward."
        )
