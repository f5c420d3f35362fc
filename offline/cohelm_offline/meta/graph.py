"""What a search has seen of one model: each state once, with its decisions and their outcomes."""

from typing import NamedTuple

import numpy as np

from cohelm_models.arrays import Floats, Ints
from cohelm_models.compiled import kernel
from cohelm_offline.meta.steps import (
    FAILURE,
    MAX_OUTCOMES,
    SUCCESS,
    Dynamics,
    list_decisions,
    list_outcomes,
)

FIRST, LAST, VISITS, MARK = range(4)
"""Columns of `nodes`, and but for MARK of `edges`. The first two bound the edges, or the arcs."""
SOLVED = -1
"""The MARK of a node whose value is exact."""
_ENDED = 0
"""The one node for all states that end an episode."""
_NODES, _EDGES, _ARCS = range(3)
_LINKS_A_NODE = 3


class Graph(NamedTuple):
    used: Ints
    """How many nodes, edges and arcs there are."""
    states: Ints
    nodes: Ints
    values: Floats
    """Upper bounds, which only fall."""
    edges: Ints
    rewards: Floats
    children: Ints
    chances: Floats
    lookup: Ints
    """An open-addressed hash table of nodes."""


def new_graph(width: int, best_value: float, size: int = 256) -> Graph:
    links = _LINKS_A_NODE * size
    graph = Graph(
        np.array([1, 0, 0], np.int64),
        np.zeros((size, width), np.int64),
        np.zeros((size, 4), np.int64),
        np.full(size, float(best_value)),
        np.zeros((links, 3), np.int64),
        np.zeros(links),
        np.zeros(links, np.int64),
        np.zeros(links),
        np.zeros(2 * size, np.int64),
    )
    graph.values[_ENDED], graph.nodes[_ENDED, MARK] = 0, SOLVED
    return graph


def doubled(graph: Graph, best_value: float) -> Graph:
    larger = new_graph(graph.states.shape[1], best_value, 2 * len(graph.states))
    for old, new in zip(graph[:-1], larger[:-1], strict=True):
        new[: len(old)] = old
    _reindex(larger.states, larger.lookup, larger.used[_NODES])
    return larger


@kernel
def _place(states: Ints, lookup: Ints, state: Ints) -> int:
    """Where in the lookup the state is, or belongs."""
    mixed = 0
    for word in state:
        mixed = (mixed ^ word) * 0x2545F4914F6CDD1D
        mixed ^= mixed >> 29
    place = (mixed ^ mixed >> 32) & (len(lookup) - 1)
    while lookup[place]:
        differences = 0
        for at in range(len(state)):
            differences |= states[lookup[place], at] ^ state[at]
        if not differences:
            break
        place = (place + 1) & (len(lookup) - 1)
    return place


@kernel
def _reindex(states: Ints, lookup: Ints, count: int) -> None:
    for node in range(1, count):
        lookup[_place(states, lookup, states[node])] = node


@kernel
def node_of(used: Ints, states: Ints, lookup: Ints, state: Ints) -> int:
    """Adds it if it is new. `expand` always leaves room for one."""
    if state[0] & (SUCCESS | FAILURE):
        return _ENDED
    place = _place(states, lookup, state)
    if not lookup[place]:
        lookup[place] = used[_NODES]
        for at in range(len(state)):
            states[lookup[place], at] = state[at]
        used[_NODES] += 1
    return int(lookup[place])


@kernel
def expand(
    dynamics: Dynamics, graph: Graph, node: int, decisions: Ints, room: tuple[Ints, Floats, Floats]
) -> bool:
    """Give the node its edges. Returns False, and changes nothing, if the graph may be too full."""
    used, state, (afters, chances, rewards) = graph.used, graph.states[node], room
    count = list_decisions(dynamics, state, decisions)
    most = count + MAX_OUTCOMES
    if used[_NODES] + most >= len(graph.states) or used[_ARCS] + most > len(graph.children):
        return False
    graph.nodes[node, FIRST], graph.nodes[node, LAST] = used[_EDGES], used[_EDGES] + count
    for decision in decisions[:count]:
        outcomes, _ = list_outcomes(dynamics, state, decision, afters, chances, rewards)
        edge, arc = used[_EDGES], used[_ARCS]
        graph.edges[edge, FIRST], graph.edges[edge, LAST] = arc, arc + outcomes
        for one in range(outcomes):
            graph.children[arc + one] = node_of(used, graph.states, graph.lookup, afters[one])
            graph.chances[arc + one] = chances[one]
            graph.rewards[edge] += chances[one] * rewards[one]
        used[_EDGES] += 1
        used[_ARCS] += outcomes
    return True
