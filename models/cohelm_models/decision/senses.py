"""Which of a bundle's observers a window can use."""

from collections.abc import Collection, Mapping
from math import isfinite

from cohelm_models.bundle import Bundle
from cohelm_models.decision.observer import GAME, Observer, by_source


class Senses:
    """The observers of one mission, which runs `without` some sensors."""

    def __init__(self, bundle: Bundle, without: Collection[str]) -> None:
        sources = {one: set(by_source(bundle.task, one.features)) for one in bundle.observers}
        allowed = [one for one in sources if sources[one].isdisjoint(without)]
        allowed.sort(key=lambda one: -len(one.features))
        # The game alone stands in for the sensors only in a mission that never counted on them.
        self.observers = allowed[:1] + [one for one in allowed[1:] if sources[one] != {GAME}]
        """The richest first."""
        self.needs = allowed[0].features if allowed else ()
        self._sources = sources
        self._wanted = by_source(bundle.task, self.needs)

    def missing(self, features: Mapping[str, float | None]) -> tuple[str, ...]:
        """The wanted sources of which a feature is unmeasured."""
        missing = []
        for source, names in self._wanted.items():
            for name in names:
                if (value := features.get(name)) is None or not isfinite(value):
                    missing.append(source)
                    break
        return tuple(missing)

    def richest(self, missing: Collection[str]) -> Observer | None:
        """The best observer that does without these sources, if there is one."""
        return next((one for one in self.observers if self._sources[one].isdisjoint(missing)), None)
