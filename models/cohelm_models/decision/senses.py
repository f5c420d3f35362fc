"""Which of a bundle's observers a window can use."""

from collections.abc import Collection, Mapping
from math import isfinite

from cohelm_models.bundle import Bundle
from cohelm_models.decision.inputs import DerivedInputs
from cohelm_models.decision.observer import GAME, Observer, by_source


class Senses:
    """The observers of one mission, which runs `without` some sensors."""

    def __init__(self, bundle: Bundle, without: Collection[str]) -> None:
        self.inputs = DerivedInputs(bundle.task)
        reads = {one: self.inputs.measured_for(one.features) for one in bundle.observers}
        sources = {one: set(by_source(bundle.task, reads[one])) for one in reads}
        allowed = [one for one in sources if sources[one].isdisjoint(without)]
        allowed.sort(key=lambda one: -len(one.features))
        # The game alone stands in for the sensors only in a mission that never counted on them.
        self.observers = allowed[:1] + [one for one in allowed[1:] if sources[one] != {GAME}]
        """The richest first."""
        read = (*reads[allowed[0]], *bundle.context_features) if allowed else ()
        self.needs = tuple(dict.fromkeys(read))
        self._sources = sources
        self._wanted = by_source(bundle.task, self.needs)
        self._source_of = {name: source for source, names in self._wanted.items() for name in names}

    def missing(self, features: Mapping[str, float]) -> tuple[str, ...]:
        """The wanted sources of which a feature is unmeasured."""
        missing = []
        for source, names in self._wanted.items():
            for name in names:
                if (value := features.get(name)) is None or not isfinite(value):
                    missing.append(source)
                    break
        return tuple(missing)

    def richest(self, ignored: Collection[str]) -> Observer | None:
        """The best observer without these sources, or those of these features, if there is one."""
        sources = {self._source_of.get(name, name) for name in ignored}
        return next((one for one in self.observers if self._sources[one].isdisjoint(sources)), None)
