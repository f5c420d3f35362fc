"""Transformations as users give them: a mapping in TOML, or a Python function."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, Literal, Self, TypeAlias

import numpy as np
from pydantic import ConfigDict, Field, field_validator, model_validator

from cohelm_models.arrays import Floats
from cohelm_models.errors import CohelmError
from cohelm_models.formats.declarations import Declaration
from cohelm_offline.evc.labels import some_of, tidy_label
from cohelm_offline.user_code import load_named

Function: TypeAlias = Callable[[Any, Any, Any], Sequence[Any]]
"""From (state, action, next state) to their image: three labels, or three arrays of all rows."""


class Mapping(Declaration):
    """What is not listed stays as it is."""

    model_config = ConfigDict(coerce_numbers_to_str=True)

    format: Literal[1] = 1
    states: dict[str, str] = Field(default_factory=dict)
    actions: dict[str, str] = Field(default_factory=dict)
    scale: tuple[float, ...] = ()
    """For continuous states: a factor for each feature."""
    shift: tuple[float, ...] = ()
    """Added to each feature after that."""
    reverse: bool = False
    """Whether the state and the next state change places."""

    @field_validator("states", "actions")
    @classmethod
    def _tidied(cls, pairs: dict[str, str]) -> dict[str, str]:
        tidy = {tidy_label(old): tidy_label(new) for old, new in pairs.items()}
        if len(tidy) < len(pairs):
            raise ValueError("lists one label twice, spelt in two ways")
        for label in sorted(set(tidy.values()) - set(tidy)):
            raise ValueError(
                f"{label!r} is an image, but has none. Check its spelling, or add a line for it: "
                "a swap takes one line each way"
            )
        if len(set(tidy.values())) < len(tidy):
            raise ValueError("gives two labels the same image, but must be one to one")
        return tidy

    @model_validator(mode="after")
    def _says_something(self) -> Self:
        if not (self.states or self.actions or self.scale or self.shift or self.reverse):
            raise ValueError("it maps nothing. Give states, actions, scale, shift or reverse")
        return self

    def on_labels(self, states: Sequence[str], actions: Sequence[str]) -> Function:
        if self.scale or self.shift:
            raise CohelmError("scale and shift are for continuous states. Map labels in [states].")
        for kind, pairs, known in ("state", self.states, states), ("action", self.actions, actions):
            for label in (*pairs, *pairs.values()):
                check_label(kind, label, known)

        def transform(state: str, action: str, arrival: str) -> tuple[str, str, str]:
            first, last = (self.states.get(end, end) for end in self._ends(state, arrival))
            return first, self.actions.get(action, action), last

        return transform

    def on_arrays(self, state: Floats, action: Floats, arrival: Floats) -> tuple[Floats, ...]:
        if self.states:
            raise CohelmError("[states] is for labels. Continuous states take scale and shift.")
        width = state.shape[1]
        for name, numbers in ("scale", self.scale), ("shift", self.shift):
            if len(numbers) not in (0, width):
                raise CohelmError(f"{name} has {len(numbers)} numbers, but a state has {width}.")
        taken = action.copy()
        for old, new in self.actions.items():
            try:
                taken[np.isclose(action, float(old))] = float(new)
            except ValueError:
                raise CohelmError(
                    f"Arrays number their actions, so [actions] cannot map {old!r} to {new!r}."
                ) from None
        if self.actions and (taken == action).all():
            raise CohelmError(f"The batch has none of the actions {', '.join(self.actions)}.")
        scale, shift = np.array(self.scale or 1), np.array(self.shift or 0)
        first, last = (end * scale + shift for end in self._ends(state, arrival))
        return first, taken, last

    def _ends(self, state: Any, arrival: Any) -> tuple[Any, Any]:
        return (arrival, state) if self.reverse else (state, arrival)


Transformation: TypeAlias = Mapping | Function


def swap(one: str, other: str) -> Mapping:
    """The claim that two actions do the same."""
    return Mapping(actions={one: other, other: one})


def read_transformation(path: Path | str) -> Transformation:
    """A TOML mapping, or the function `transform` of a Python file, which is run."""
    path = Path(path)
    if path.suffix.lower() != ".py":
        return Mapping.read(path)
    function: Function = load_named(str(path), "transform")
    if not callable(function):
        raise CohelmError(f"{path} must define transform(state, action, next_state).")
    return function


def image_under(function: Function, *transition: Any) -> tuple[Any, Any, Any]:
    try:
        state, action, arrival = function(*transition)
    except CohelmError:
        raise
    except Exception as error:
        given = f" of {transition}" if isinstance(transition[0], str) else ""
        raise CohelmError(
            f"The transformation gave no (state, action, next state) as the image{given}: {error!r}"
        ) from error
    return state, action, arrival


def check_label(kind: str, label: str, known: Sequence[str]) -> None:
    if label not in known:
        raise CohelmError(
            f"The batch has no {kind} {label!r}. It has {some_of(known)}. Mend the spelling, or "
            "list it in a table of transitions on a row with a count of 0."
        )
