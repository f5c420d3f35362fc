"""The models of a domain: every way in which its unknowns can turn out, each as likely."""

from itertools import combinations
from typing import TypeAlias

import numpy as np

from cohelm_offline.meta.domain import Domain

Model: TypeAlias = tuple[tuple[int, ...], ...]
"""For each unknown, the places of its chosen objects or value. Those of an order are in order."""


class Unknowns:
    def __init__(self, domain: Domain) -> None:
        self._declared = [
            (name, one, one.values or domain.taking_part(one.types[0]))
            for name, one in domain.unknown.items()
        ]
        self._sizes = [len(options) for _, _, options in self._declared]
        # An order has most to explore, and so gets most of the nudges.
        self._to_nudge = [
            at
            for at, (_, one, options) in enumerate(self._declared)
            for _ in range(len(options) if one.order or one.some_of else 1)
        ]

    def draw(self, generator: np.random.Generator) -> Model:
        return tuple(self._draw_one(at, generator) for at in range(len(self._declared)))

    def nudge(self, model: Model, generator: np.random.Generator) -> Model:
        if not model:
            return model
        at = self._to_nudge[generator.integers(len(self._to_nudge))]
        unknown, chosen = self._declared[at][1], list(model[at])
        here, there = generator.integers(self._sizes[at], size=2).tolist()
        if unknown.order:
            chosen.insert(there, chosen.pop(here))
        elif unknown.some_of:
            chosen = sorted({*chosen} ^ {here, there})
        else:
            chosen = [here]
        return (*model[:at], tuple(chosen), *model[at + 1 :])

    def spelt_out(self, model: Model) -> dict[str, list[str | float]]:
        return {
            name: [options[at] for at in chosen]
            for (name, _, options), chosen in zip(self._declared, model, strict=True)
        }

    def facts(self, model: Model) -> set[str]:
        return {
            f"{name}({', '.join(map(str, arguments))})"
            for (name, one, _), chosen in zip(
                self._declared, self.spelt_out(model).values(), strict=True
            )
            if one.types
            for arguments in combinations(chosen, len(one.types))
        }

    def _draw_one(self, at: int, generator: np.random.Generator) -> tuple[int, ...]:
        unknown, size = self._declared[at][1], self._sizes[at]
        if unknown.order:
            return tuple(generator.permutation(size).tolist())
        if unknown.some_of:
            return tuple(np.flatnonzero(generator.integers(2, size=size)).tolist())
        return (int(generator.integers(size)),)
