"""A relational activity process (Wu 2017, section 4.8), as a domain file declares it."""

from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import Field, ValidationError, field_validator, model_validator

from cohelm_models.errors import CohelmError, describe_faults
from cohelm_models.formats.declarations import Declaration
from cohelm_models.meta.learner import LearningTerms

BUILT_IN = ("blocks", "box")
MAX_OBJECTS, MAX_SECONDS = 50, 1_000

Name = Annotated[str, Field(pattern=r"^\w[\w-]*$", max_length=60)]
Literals = tuple[Annotated[str, Field(max_length=500)], ...]
"""Each like `holding(?arm, red)` or `not free(?arm)`."""


class Unknown(Declaration):
    """What the learner is not told. Every possibility is as likely at first."""

    order: str | None = None
    """A type. The predicate holds of (a, b) if a comes anywhere before b."""
    one_of: str | None = None
    some_of: str | None = None
    values: tuple[float, ...] | None = Field(default=None, min_length=1, max_length=100)
    """Of a duration or a chance."""

    @model_validator(mode="after")
    def _is_one_kind(self) -> Self:
        if sum(bool(each) for each in (self.order, self.one_of, self.some_of, self.values)) != 1:
            raise ValueError("give exactly one of order, one_of, some_of and values")
        return self

    @property
    def types(self) -> tuple[str, ...]:
        """Of its predicate's arguments."""
        return tuple(filter(None, (self.order, self.order, self.one_of, self.some_of)))


class Stop(Declaration):
    """A termination operator."""

    when: Literals = ()
    then: Literals = ()


class Activity(Declaration):
    """`when` and `begin` are its initiation operator."""

    name: str = Field(max_length=500)
    partner: bool = False
    """If so it is not the robot's to decide, and begins as soon as it can."""
    when: Literals = ()
    begin: Literals = ()
    seconds: float | str = 1.0
    chance: float | str = 1.0
    done: Literals = ()
    failed: Literals = ()
    stop: tuple[Stop, ...] = ()

    @field_validator("stop", mode="before")
    @classmethod
    def _may_be_one(cls, given: object) -> object:
        return [given] if isinstance(given, dict) else given


class Rule(Declaration):
    """Fires whenever it applies and would change something. Earlier rules go first."""

    when: Literals = Field(min_length=1)
    then: Literals = ()
    cost: float = Field(default=0, ge=0, le=1e6)
    ends: Literal["success", "failure"] | None = None

    @model_validator(mode="after")
    def _changes_something(self) -> Self:
        if not (self.then or self.ends):
            raise ValueError("give `then` or `ends`, for a rule fires only to change something")
        return self


class Reward(Declaration):
    success: float = Field(default=10, gt=0, le=1e6)
    """A failure is worth 0."""
    second_cost: float = Field(default=0.1, gt=0, le=1e6)


class DomainTerms(LearningTerms):
    """With defaults on the scale of `Reward`'s."""

    open_cost: float = Field(default=0.3, ge=0)
    yes_no_cost: float | None = Field(default=0.2, ge=0)
    trust: float = Field(default=0.98, gt=0.5, lt=1)
    tie: float = Field(default=0.01, ge=0)


class Domain(Declaration):
    format: Literal[1]
    name: str = Field(min_length=1, max_length=100)
    objects: dict[Name, Annotated[tuple[Name, ...], Field(min_length=1, max_length=MAX_OBJECTS)]]
    count: dict[str, int] = Field(default_factory=dict)
    """How many of a type's objects take part, from the first on; by default all."""
    size: str | None = None
    """The type whose count makes the task longer."""
    predicates: dict[Name, tuple[str, ...]]
    unknown: dict[Name, Unknown] = Field(default_factory=dict, max_length=20)
    start: Literals = ()
    goal: Literals = ()
    activity: tuple[Activity, ...] = Field(min_length=1)
    rule: tuple[Rule, ...] = ()
    reward: Reward = Reward()
    asking: DomainTerms = DomainTerms()
    free_questions: bool = False
    """Whether the person is at hand, to be asked at no cost while the robot is busy."""
    horizon: int = Field(default=200, ge=1, le=10_000)
    """After as many decisions, an episode has failed."""

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        named = [("size", self.size)] if self.size else []
        named += [("count", kind) for kind in self.count]
        named += [(f"predicates.{n}", kind) for n, of in self.predicates.items() for kind in of]
        named += [(f"unknown.{n}", kind) for n, one in self.unknown.items() for kind in one.types]
        for place, kind in named:
            if kind not in self.objects:
                types = ", ".join(self.objects)
                raise ValueError(f"{place}: there is no type {kind!r}. [objects] has: {types}")
        for kind, names in self.objects.items():
            if len(set(names)) < len(names):
                raise ValueError(f"objects.{kind} lists {max(names, key=names.count)} twice")
            if not 1 <= (count := self.count.get(kind, 1)) <= len(names):
                raise ValueError(
                    f"the count of {kind} is {count}. It must be from 1 to {len(names)}, which is "
                    "how many [objects] lists"
                )
        if twice := self.predicates.keys() & self.unknown.keys():
            raise ValueError(f"{min(twice)} is under both [predicates] and [unknown]. Delete one")
        if not (self.goal or any(rule.ends == "success" for rule in self.rule)):
            raise ValueError('give a goal, or a rule with ends = "success"')
        return self

    @classmethod
    def built_in(cls, name: str) -> Self:
        if name not in BUILT_IN:
            raise CohelmError(
                f"There is no domain {name!r}. Choose from: {', '.join(BUILT_IN)}. For one of your "
                "own, give its file alone."
            )
        return cls.read(Path(__file__).with_name("domains") / f"{name}.toml")

    def taking_part(self, kind: str) -> tuple[str, ...]:
        return self.objects[kind][: self.count.get(kind)]

    def sized_type(self) -> str:
        if self.size is None:
            raise CohelmError(f'{self.name} has no size. Name the type that grows: size = "TYPE".')
        return self.size

    def with_counts(self, counts: dict[str, int]) -> Self:
        return self._changed(count=self.count | counts)

    def with_terms(self, **terms: object) -> Self:
        return self._changed(asking=self.asking.model_dump() | terms)

    def _changed(self, **keys: object) -> Self:
        try:
            return self.model_validate(self.model_dump() | keys)
        except ValidationError as error:
            raise CohelmError(f"{self.name}: {describe_faults(error)}.") from None
