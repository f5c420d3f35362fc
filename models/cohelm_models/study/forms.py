"""Questionnaires: how they are declared, shown and scored."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from functools import cache
from itertools import combinations
from pathlib import Path
from statistics import fmean
from typing import Self

from pydantic import BaseModel, Field, PositiveInt, model_validator

from cohelm_models.errors import CohelmError
from cohelm_models.formats.declarations import Declaration
from cohelm_models.study.texts import Name, Text, check_distinct, in_language

OVERALL, RAW, WEIGHTED = "overall", "raw", "weighted"
_MOST_POINTS = 101


class Scale(Declaration):
    low: int
    high: int
    step: PositiveInt = 1
    anchors: dict[int, Text] = Field(default_factory=dict)

    @property
    def points(self) -> range:
        return range(self.low, self.high + 1, self.step)

    @model_validator(mode="after")
    def _check_points(self) -> Self:
        if not 0 < self.high - self.low < _MOST_POINTS * self.step or self.high not in self.points:
            raise ValueError(f"low, high and step must give from 2 to {_MOST_POINTS} points")
        if stray := [value for value in self.anchors if value not in self.points]:
            raise ValueError(f"the anchor {stray[0]} is no point of the scale")
        return self


class Item(Declaration):
    id: Name
    text: Text
    title: Text = ""
    anchors: dict[int, Text] = Field(default_factory=dict)
    """In place of the scale's."""
    reversed: bool = False
    dimensions: tuple[Name, ...] = ()


class Form(Declaration):
    version: str
    """Of the wording."""
    title: Text
    instructions: Text = ""
    validated: bool = False
    scale: Scale
    items: tuple[Item, ...] = Field(min_length=1, max_length=200)
    compare: Text | None = None
    """If given, the question asked of every pair of items, whose answers weight them."""

    @model_validator(mode="after")
    def _check_items(self) -> Self:
        check_distinct("items", [item.id for item in self.items])
        if self.compare and not 2 <= len(self.items) <= 10:
            raise ValueError("compare needs from 2 to 10 items")
        for item in self.items:
            if not set(item.anchors) <= set(self.scale.points):
                raise ValueError(f"an anchor of {item.id} is no point of the scale")
            if taken := {OVERALL, RAW, WEIGHTED}.intersection(item.dimensions):
                raise ValueError(f"no dimension may be named {taken.pop()}")
        return self

    @property
    def pairs(self) -> dict[str, tuple[str, str]]:
        ids = [item.id for item in self.items] if self.compare else []
        return {f"{one}/{other}": (one, other) for one, other in combinations(ids, 2)}

    def texts(self) -> Iterator[Text]:
        yield from (self.title, self.instructions, self.compare or "", *self.scale.anchors.values())
        for item in self.items:
            yield from (item.text, item.title, *item.anchors.values())

    def keyed(self, ratings: Mapping[str, int]) -> dict[str, int]:
        """The ratings, with those of reversed items turned round."""
        ends = self.scale.low + self.scale.high
        return {
            item.id: ends - ratings[item.id] if item.reversed else ratings[item.id]
            for item in self.items
        }

    def check(self, ratings: Mapping[str, int], choices: Mapping[str, str]) -> None:
        scale, ids, pairs = self.scale, [item.id for item in self.items], self.pairs
        if unknown := [*(ratings.keys() - ids), *(choices.keys() - pairs)]:
            raise CohelmError(f"The form has no question {unknown[0]!r}.")
        if absent := [name for name in (*ids, *pairs) if name not in {*ratings, *choices}]:
            raise CohelmError(f"Answer every question. Left: {', '.join(absent)}.")
        for name, rating in ratings.items():
            if rating not in scale.points:
                raise CohelmError(
                    f"{name} runs from {scale.low} to {scale.high} in steps of {scale.step}."
                )
        for name, choice in choices.items():
            if choice not in pairs[name]:
                raise CohelmError(f"{name} must be {' or '.join(pairs[name])}.")

    def scores(self, ratings: Mapping[str, int], choices: Mapping[str, str]) -> dict[str, float]:
        """Each dimension's mean and `overall`. With pairs, that is `weighted`, beside `raw`."""
        keyed = self.keyed(ratings)
        by_dimension = defaultdict(list)
        for item in self.items:
            for dimension in item.dimensions:
                by_dimension[dimension].append(keyed[item.id])
        scores = {name: fmean(values) for name, values in by_dimension.items()}
        raw = fmean(keyed.values())
        if not self.compare:
            return {OVERALL: raw, **scores}
        weights = Counter(choices.values())
        weighted = fmean(list(keyed.values()), [weights[name] for name in keyed])
        return {OVERALL: weighted, RAW: raw, WEIGHTED: weighted, **scores}

    def shown_in(self, language: str) -> "ShownForm":
        def read(text: Text) -> str:
            return in_language(text, language)

        return ShownForm(
            version=self.version,
            language=language,
            title=read(self.title),
            instructions=read(self.instructions),
            validated=self.validated,
            items=[
                ShownItem(
                    id=item.id,
                    title=read(item.title),
                    text=read(item.text),
                    points=list(self.scale.points),
                    anchors={at: read(t) for at, t in (item.anchors or self.scale.anchors).items()},
                )
                for item in self.items
            ],
            compare=read(self.compare) if self.compare else None,
            pairs=self.pairs,
        )


class ShownItem(BaseModel):
    id: str
    title: str
    text: str
    points: list[int]
    anchors: dict[int, str]


class ShownForm(BaseModel):
    """A form in one language, without its scoring."""

    version: str
    language: str
    title: str
    instructions: str
    validated: bool
    items: list[ShownItem]
    compare: str | None
    pairs: dict[str, tuple[str, str]]


@cache
def builtin_forms() -> dict[str, Form]:
    folder = Path(__file__).with_name("builtin_forms")
    forms = {path.stem: Form.read(path) for path in sorted(folder.glob("*.toml"))}
    return forms | {"raw-tlx": forms["nasa-tlx"].model_copy(update={"compare": None})}
