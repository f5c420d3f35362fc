"""Policies over beliefs. The live controller and the episode simulator share their choice."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal, NamedTuple, Self, TypeAlias

import numpy as np

from cohelm_models.arrays import Floats, Ints
from cohelm_models.compiled import inlined
from cohelm_models.decision.checks import check_probabilities, seal_arrays

RANDOM = "random"
SELECTED = "selected"

Reading: TypeAlias = Literal["belief", "output"]


class Region(NamedTuple):
    """With two levels: the action taken from this belief in the better level upwards."""

    start: float
    action: int


@dataclass(frozen=True, eq=False)
class Policy:
    """In each situation, N rules compete: the one whose vector best fits the belief applies.

    A fixed or a random policy is the case of one rule.
    """

    vectors: Floats
    """(V, N, L). The first rule with the largest dot product with the belief wins."""
    probabilities: Floats
    """(V, N, A): how likely each action is under each rule."""
    reads: Reading = "belief"
    """With `output`, certainty in the classifier's latest output takes the belief's place."""

    def __post_init__(self) -> None:
        seal_arrays(
            self,
            vectors=(float, "situations rules levels"),
            probabilities=(float, "situations rules actions"),
        )
        check_probabilities("A policy", self.probabilities, axes=1)

    @classmethod
    def from_alpha_vectors(cls, vectors: Floats, actions: Ints, n_actions: int) -> Self:
        """The greedy policy of (N, V, L) alpha vectors and their (N,) actions.

        With two levels, hundreds of vectors come down to a few thresholds, and only those stay.
        With more, a situation keeps those that no other beats there at every level.
        """
        by_situation = vectors.swapaxes(0, 1)
        if vectors.shape[2] == 2:
            return cls.from_regions(
                [_envelope(lines, actions) for lines in by_situation], n_actions
            )
        useful = [_undominated(rows) for rows in by_situation]
        count = max(map(len, useful))
        kept = np.array([np.pad(rules, (0, count - len(rules)), "edge") for rules in useful])
        return cls(
            np.take_along_axis(by_situation, kept[..., None], 1), np.eye(n_actions)[actions[kept]]
        )

    @classmethod
    def from_regions(cls, regions: Sequence[Sequence[Region]], n_actions: int) -> Self:
        """A policy over two levels, from each situation's regions in rising order."""
        count = max(map(len, regions))
        # Each line is steeper by 1 than the one before it, and crosses it where its region starts.
        offsets = [-np.cumsum([region.start for region in row]) for row in regions]
        lines = [np.column_stack([low, low + np.arange(len(low))]) for low in offsets]
        padded = [np.minimum(np.arange(count), len(row) - 1) for row in regions]
        actions = [
            [row[at].action for at in keep] for row, keep in zip(regions, padded, strict=True)
        ]
        vectors = [row[keep] for row, keep in zip(lines, padded, strict=True)]
        return cls(np.array(vectors), np.eye(n_actions)[actions])

    @classmethod
    def on_outputs(cls, probabilities: Floats) -> Self:
        """(V, L, A): the actions for each output of the classifier, taken as the level itself."""
        situations, levels, _ = probabilities.shape
        return cls(np.tile(np.eye(levels), (situations, 1, 1)), probabilities, "output")

    def vectors_at(self, window: int, score: float, context: int) -> Floats:
        """The same at all times, unlike a `Plan`'s."""
        return self.vectors

    def same_as(self, other: Self) -> bool:
        return (
            self.reads == other.reads
            and np.array_equal(self.vectors, other.vectors)
            and np.array_equal(self.probabilities, other.probabilities)
        )

    def regions(self, situation: int) -> list[Region]:
        """The likeliest action at each belief, for a policy over two levels."""
        return _envelope(self.vectors[situation], self.probabilities[situation].argmax(axis=1))


def baseline_policies(actions: Sequence[str], situations: int, levels: int) -> dict[str, Policy]:
    """`random` and one fixed policy for each action: those that ignore the belief."""
    uniform = np.full(len(actions), 1 / len(actions))
    chances = {RANDOM: uniform, **dict(zip(actions, np.eye(len(actions)), strict=True))}
    return {
        name: Policy(np.zeros((situations, 1, levels)), np.tile(row, (situations, 1, 1)))
        for name, row in chances.items()
    }


@inlined
def choose_rule(vectors: Floats, situation: int, belief: Floats) -> int:
    best, best_value = 0, -np.inf
    for rule in range(vectors.shape[1]):
        value = 0.0
        for level in range(len(belief)):
            value += vectors[situation, rule, level] * belief[level]
        if value > best_value:
            best, best_value = rule, value
    return best


@inlined
def draw_action(probabilities: Floats, situation: int, rule: int, chance: float) -> int:
    """The action at `chance`, from [0, 1), in the rule's cumulative distribution."""
    action, below = 0, 0.0
    for earlier in range(probabilities.shape[2] - 1):
        below += probabilities[situation, rule, earlier]
        action += chance >= below
    return action


def _undominated(vectors: Floats) -> Ints:
    """Their indices, in order."""
    left, kept = np.argsort(-vectors.sum(axis=1), kind="stable"), []
    while len(left):
        kept.append(left[0])
        left = left[(vectors[left] > vectors[left[0]]).any(axis=1)]
    return np.sort(kept)


def _envelope(lines: Floats, actions: Ints) -> list[Region]:
    """Walk the upper envelope of (N, 2) lines from belief 0 to 1, noting each change of action."""
    heights, slopes = lines[:, 0], lines[:, 1] - lines[:, 0]
    top = int(heights.argmax())
    corners = [Region(0.0, int(actions[top]))]
    while len(steeper := np.flatnonzero(slopes > slopes[top])):
        with np.errstate(over="ignore"):
            crossings = (heights[top] - heights[steeper]) / (slopes[steeper] - slopes[top])
        if crossings.min() >= 1:
            break
        top = int(steeper[crossings.argmin()])
        corners.append(Region(max(float(crossings.min()), corners[-1].start), int(actions[top])))
    wide = [one for one, after in pairwise(corners) if after.start > one.start] + corners[-1:]
    return wide[:1] + [after for one, after in pairwise(wide) if after.action != one.action]
