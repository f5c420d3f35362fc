"""UCT as the learner's planner. It keeps each model's graph from one search to the next."""

from functools import lru_cache

from cohelm_models.arrays import Floats
from cohelm_models.errors import CohelmError
from cohelm_models.meta.roles import Step
from cohelm_offline.meta.graph import Graph, doubled, new_graph
from cohelm_offline.meta.process import Process, State, as_row
from cohelm_offline.meta.search import FULL, PROVED, search
from cohelm_offline.meta.unknowns import Model

MAX_STATES, MAX_TRIALS = 2**18, 100_000
_KEPT_BYTES = 300e6
_EXPLORATION, _TOLERANCE, _GRAIN = 0.01, 1e-7, 1e-5
"""As shares of the reward for success. Values are rounded to the grain, so that ties are exact."""


class Uct:
    def __init__(self, process: Process) -> None:
        self.process, self._success = process, float(process.domain.reward.success)
        self._graphs: dict[Model, Graph] = {}
        self._bytes = 0
        self._known = lru_cache(500_000)(self._search)

    def values(self, model: Model, state: State) -> Floats:
        return self._known(model, state)

    def chance(self, model: Model, state: State, action: int, step: Step[State]) -> float:
        """Of the state that follows and the time that it took. The robot sees no rewards."""
        outcomes = self.process.outcomes(model, state, action)
        seen = step.state, step.seconds
        return sum(chance for chance, one in outcomes if (one.state, one.seconds) == seen)

    def next_choice(self, model: Model, state: State) -> State | None:
        process = self.process
        if not (process.domain.free_questions and process.is_busy(state)):
            return None
        for _ in range(process.domain.horizon):
            _, step = max(process.outcomes(model, state, 0), key=lambda outcome: outcome[0])
            if step.end:
                break
            if not process.is_busy(state := step.state):
                return state if len(process.decisions(state)) > 1 else None
        return None

    def _search(self, model: Model, state: State) -> Floats:
        row, dynamics, scale = as_row(state), self.process.dynamics(model), self._success
        graph = self._take(model) if model in self._graphs else new_graph(len(row), scale)
        while True:
            why, values = search(
                dynamics, graph, row, _EXPLORATION * scale, _TOLERANCE * scale, MAX_TRIALS
            )
            if why == PROVED:
                self._keep(model, graph)
                return (values / (_GRAIN * scale)).round() * (_GRAIN * scale)
            if why != FULL or len(graph.states) >= MAX_STATES:
                raise CohelmError(
                    f"{self.process.domain.name} is too large to plan in: the limits are "
                    f"{MAX_STATES:,} states and {MAX_TRIALS:,} trials. Use fewer objects, or end "
                    "hopeless episodes early with a rule."
                )
            graph = doubled(graph, scale)

    def _take(self, model: Model) -> Graph:
        graph = self._graphs.pop(model)
        self._bytes -= sum(array.nbytes for array in graph)
        return graph

    def _keep(self, model: Model, graph: Graph) -> None:
        self._graphs[model] = graph
        self._bytes += sum(array.nbytes for array in graph)
        while self._bytes > _KEPT_BYTES:
            self._take(next(iter(self._graphs)))
