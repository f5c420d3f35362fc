"""Which players of a game can affect each other."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations, product

from cohelm_models.errors import CohelmError


@dataclass(frozen=True)
class Graph:
    """Groups of players with no edge between them are taken to earn their scores apart."""

    edges: Sequence[tuple[str, str]]
    roots: Sequence[str] = ()
    """If there are any, a group without one earns nothing, and is never simulated."""


@dataclass(frozen=True)
class Agent:
    """Its players are `name.policy`, and `name.attribute` for each attribute."""

    name: str
    necessary: Sequence[str]
    """Without these it does not exist."""
    active: Sequence[str] = ()
    """These show only when it acts."""
    passive: Sequence[str] = ()
    """These show when something acts on it."""

    def players(self, attributes: Sequence[str]) -> list[str]:
        return [f"{self.name}.{attribute}" for attribute in _listed(attributes)]


def knowledge_graph(*agents: Agent) -> Graph:
    """The hierarchical knowledge graph of the thesis's section 7.1."""
    edges: list[tuple[str, str]] = []
    roots: list[str] = []
    for agent in agents:
        necessary, active, passive, policy = map(
            agent.players, (agent.necessary, agent.active, agent.passive, ["policy"])
        )
        if not necessary:
            raise CohelmError(
                f"The agent {agent.name} needs a necessary attribute. If it has none, add one "
                "such as `present`, whose replacement takes the agent out of the game."
            )
        edges += product(necessary, policy + passive)
        edges += [*combinations(policy + active, 2), *combinations(passive, 2)]
        roots += necessary
    return Graph([*combinations(roots, 2), *edges], roots)


class Links:
    """A graph checked against its game. A coalition is a number, with one bit for each player."""

    def __init__(self, graph: Graph, players: Sequence[str]) -> None:
        bits = {name: 1 << at for at, name in enumerate(players)}
        if odd := [edge for edge in graph.edges if len(_listed(edge)) != 2]:
            raise CohelmError(f"An edge is a pair of players, not {odd[0]!r}.")
        roots = _listed(graph.roots)
        named = dict.fromkeys([*roots, *(name for edge in graph.edges for name in edge)])
        if unknown := [str(name) for name in named if name not in bits]:
            raise CohelmError(
                f"The graph names {', '.join(unknown)}, but the players are {', '.join(players)}."
            )
        self._neighbours = dict.fromkeys(bits.values(), 0)
        for one, other in graph.edges:
            self._neighbours[bits[one]] |= bits[other]
            self._neighbours[bits[other]] |= bits[one]
        everyone = sum(bits.values())
        self._roots = sum({bits[name] for name in roots}) or everyone
        linked = next(self.groups(everyone))
        if apart := [name for name, bit in bits.items() if not bit & linked]:
            raise CohelmError(
                f"The graph does not link {', '.join(apart)} to the other players, so the values "
                "would not add up to the score. Add an edge."
            )

    def groups(self, coalition: int) -> Iterator[int]:
        """The connected parts of a coalition that can earn something."""
        while roots := coalition & self._roots:
            group = edge = roots & -roots
            while edge:
                bit = edge & -edge
                reached = self._neighbours[bit] & coalition & ~group
                group, edge = group | reached, edge ^ bit | reached
            yield group
            coalition ^= group


def _listed(names: Sequence[str]) -> Sequence[str]:
    return [names] if isinstance(names, str) else names
