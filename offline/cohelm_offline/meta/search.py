"""UCT, compiled: trials that choose by UCB1, over a graph, with Bellman backups.

The learner must know which actions tie, and averages of random play are too rough for that. So a
new state starts at the best that any can be worth, and the search goes on until each of the root's
outcomes is proved: all that its best actions lead to has been seen, and no backup moves it.
"""

import math

import numpy as np

from cohelm_models.arrays import Floats, Ints
from cohelm_models.compiled import inlined, kernel
from cohelm_offline.meta.graph import FIRST, LAST, MARK, SOLVED, VISITS, Graph, expand, node_of
from cohelm_offline.meta.steps import Dynamics, room_for_outcomes

PROVED, FULL, OUT_OF_TRIALS = range(3)
_DEEPEST_TRIAL = 100
_UNMARKED, _QUEUED = 0, 1


@inlined
def _worth(graph: Graph, edge: int) -> float:
    worth = graph.rewards[edge]
    for arc in range(graph.edges[edge, FIRST], graph.edges[edge, LAST]):
        worth += graph.chances[arc] * graph.values[graph.children[arc]]
    return float(worth)


@inlined
def _back_up(graph: Graph, node: int) -> int:
    """Returns the best edge, or -1 if giving up, which is worth 0, is better."""
    best, value = -1, 0.0
    for edge in range(graph.nodes[node, FIRST], graph.nodes[node, LAST]):
        worth = _worth(graph, edge)
        if worth > value:
            best, value = edge, worth
    graph.values[node] = value
    return best


@inlined
def _descend(graph: Graph, node: int, exploration: float) -> int:
    """By UCB1, to the unproved outcome that has had least of its share of visits; 0 if none."""
    graph.nodes[node, VISITS] += 1
    spread = math.log(graph.nodes[node, VISITS])
    chosen, highest = 0, -np.inf
    for edge in range(graph.nodes[node, FIRST], graph.nodes[node, LAST]):
        bonus = exploration * math.sqrt(spread / (1 + graph.edges[edge, VISITS]))
        bound = _worth(graph, edge) + bonus
        if bound > highest:
            chosen, highest = edge, bound
    graph.edges[chosen, VISITS] += 1
    below, most_owed = 0, 0.0
    for arc in range(graph.edges[chosen, FIRST], graph.edges[chosen, LAST]):
        child = graph.children[arc]
        owed = graph.chances[arc] / (1 + graph.nodes[child, VISITS])
        if graph.nodes[child, MARK] != SOLVED and owed > most_owed:
            below, most_owed = child, owed
    return below


@inlined
def _prove(graph: Graph, top: int, tolerance: float, queue: Ints) -> int:
    """Mark all that best actions reach from `top` as solved, if it is. Returns how many are in
    `queue` otherwise: the nodes that were reached."""
    queue[0], graph.nodes[top, MARK] = top, _QUEUED
    count, at, is_proved = 1, 0, True
    while at < count:
        node = queue[at]
        at += 1
        if not graph.nodes[node, LAST]:
            is_proved = False
            continue
        before, best = graph.values[node], _back_up(graph, node)
        is_proved &= before - graph.values[node] <= tolerance
        if best >= 0:
            for arc in range(graph.edges[best, FIRST], graph.edges[best, LAST]):
                if graph.nodes[graph.children[arc], MARK] == _UNMARKED:
                    queue[count], graph.nodes[graph.children[arc], MARK] = (
                        graph.children[arc],
                        _QUEUED,
                    )
                    count += 1
    for at in range(count):
        graph.nodes[queue[at], MARK] = SOLVED if is_proved else _UNMARKED
    return 0 if is_proved else count


@kernel
def search(
    dynamics: Dynamics, graph: Graph, state: Ints, exploration: float, tolerance: float, trials: int
) -> tuple[int, Floats]:
    """Why it stopped, and if PROVED the value of each decision. After FULL, it can go on."""
    decisions, room = np.empty(dynamics.first_rule + 1, np.int64), room_for_outcomes(len(state))
    path = np.empty(len(graph.states) + _DEEPEST_TRIAL, np.int64)
    root = node_of(graph.used, graph.states, graph.lookup, state)
    if not graph.nodes[root, LAST] and not expand(dynamics, graph, root, decisions, room):
        return FULL, np.empty(0)
    first, last = graph.nodes[root, FIRST], graph.nodes[root, LAST]
    for top in graph.children[graph.edges[first, FIRST] : graph.edges[last - 1, LAST]]:
        while graph.nodes[top, MARK] != SOLVED:
            trials -= 1
            if trials < 0:
                return OUT_OF_TRIALS, np.empty(0)
            node, depth = top, 0
            while node and depth < _DEEPEST_TRIAL:
                if not graph.nodes[node, LAST] and not expand(
                    dynamics, graph, node, decisions, room
                ):
                    return FULL, np.empty(0)
                path[depth] = node
                depth += 1
                _back_up(graph, node)
                node = _descend(graph, node, exploration)
            for at in range(depth - 1, -1, -1):
                _back_up(graph, path[at])
            for at in range(_prove(graph, top, tolerance, path) - 1, -1, -1):
                node = path[at]
                if not graph.nodes[node, LAST] and not expand(
                    dynamics, graph, node, decisions, room
                ):
                    return FULL, np.empty(0)
                _back_up(graph, node)
    values = np.empty(last - first)
    for edge in range(first, last):
        values[edge - first] = _worth(graph, edge)
    return PROVED, values
