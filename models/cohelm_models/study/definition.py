"""The study file."""

from functools import cache, cached_property
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from cohelm_models.formats.declarations import Declaration
from cohelm_models.formats.respelling import Usually
from cohelm_models.meta.supervision import PERSONAL, SUPERVISED
from cohelm_models.study.forms import Form, builtin_forms
from cohelm_models.study.texts import Name, Text, check_distinct, check_translated
from cohelm_models.task.checks import BUILT_IN_POLICIES, BUILT_IN_SENSORS

Kind = Literal["consent", "briefing", "sensors", "rest", "mission", "form", "break", "check"]
MOST_STEPS = 5_000

_Policy = Annotated[str, Usually(lambda: BUILT_IN_POLICIES)]
_KINDS_WITH = {
    "duration_s": ("rest", "mission", "break"),
    "policy": ("mission",),
    "form": ("form",),
}


class Screen(Declaration):
    title: Text
    text: Text = ""


class _Screens(Declaration):
    screens: dict[str, Screen]


class Step(Declaration):
    kind: Kind
    id: Name | None = None
    """By default its form's name, or its kind."""
    title: Text | None = None
    text: Text | None = None
    duration_s: float | None = Field(default=None, gt=0, le=86_400)
    """By default a rest and a mission last as long as the task says."""
    policy: _Policy | None = None
    """For practice. A block's mission runs the block's condition."""
    form: Annotated[str, Usually(builtin_forms)] | None = None

    @model_validator(mode="after")
    def _check_keys(self) -> Self:
        for key, kinds in _KINDS_WITH.items():
            if getattr(self, key) is not None and self.kind not in kinds:
                raise ValueError(f"a {self.kind} step takes no {key}")
        if self.kind == "form" and not self.form:
            raise ValueError('a form step needs form = "NAME"')
        return self


class PlacedStep(Declaration):
    """A step at its place in the whole protocol."""

    id: str
    kind: Kind
    block: int | None
    """From 1; None in the opening and the closing."""
    before_mission: bool
    """Whether it leads up to its block's mission."""
    screen: Screen
    duration_s: float | None
    policy: str | None
    form: str | None


class Study(Declaration):
    format: Literal[1] = 1
    title: str = Field(min_length=1, max_length=200)
    seed: int = Field(ge=0, lt=2**32)
    participants: int = Field(ge=1, le=10_000)
    """How many are planned."""
    consent_version: str = Field(min_length=1, max_length=100)
    pilot: bool = False
    blinded: bool = True
    order: Literal["williams", "random"] = "williams"
    counts: Literal["first-complete", "last-complete"] = "first-complete"
    """Which of a block's attempts is analysed."""
    languages: tuple[Name, ...] = Field(default=("en",), min_length=1, max_length=50)
    bundle: str | None = None
    without: tuple[Annotated[str, Usually(lambda: BUILT_IN_SENSORS)], ...] = ()
    backup: Path | None = None
    conditions: dict[Name, _Policy] = Field(min_length=1, max_length=26)
    """The policy of each."""
    carry_over: bool = False
    """Whether what a mission learns of a person is kept for their later blocks."""
    repeats: int = Field(default=1, ge=1, le=50)
    """How often each participant goes through their order of conditions."""
    opening: tuple[Step, ...] = Field(min_length=1, max_length=100)
    block: tuple[Step, ...] = Field(min_length=1, max_length=100)
    closing: tuple[Step, ...] = Field(min_length=1, max_length=100)
    forms: dict[Annotated[Name, Usually(builtin_forms)], Form] = Field(default_factory=dict)
    """Once read, it holds the built-in forms that the steps use too, so the hash covers them."""
    screens: dict[Kind | Literal["waiting", "done"], Screen] = Field(default_factory=dict)

    @model_validator(mode="after")
    def _complete_and_check(self) -> Self:
        for name in (step.form for step in (*self.opening, *self.block, *self.closing)):
            if name and name not in self.forms:
                if name not in builtin_forms():
                    known = ", ".join([*self.forms, *builtin_forms()])
                    raise ValueError(f"no form is named {name!r}. Declare it, or choose: {known}")
                self.forms[name] = builtin_forms()[name]
        self._check_protocol()
        self._check_policies()
        for name, form in self.forms.items():
            check_translated(f"the form {name}", form.texts(), self.languages)
        shown = {f"[screens.{name}]": self.screen(name) for name in ("waiting", "done")}
        shown |= {f"the step {step.id}": step.screen for step in self.steps.values()}
        for name, screen in shown.items():
            check_translated(name, (screen.title, screen.text), self.languages)
        return self

    def _check_protocol(self) -> None:
        count = len(self.opening) + self.blocks * len(self.block) + len(self.closing)
        if count > MOST_STEPS:
            raise ValueError(f"a session has {count:,} steps, over the limit of {MOST_STEPS:,}")
        kinds = [step.kind for step in (*self.opening, *self.block, *self.closing)]
        if kinds[0] != "consent" or kinds[-1] != "check":
            raise ValueError("the first step must be of kind consent, and the last of kind check")
        if [step.policy for step in self.block if step.kind == "mission"] != [None]:
            raise ValueError("the block needs exactly one mission, with no policy of its own")
        if any(s.kind == "mission" and not s.policy for s in (*self.opening, *self.closing)):
            raise ValueError("a mission outside the block is practice, and needs a policy")
        check_distinct("steps (give each an id)", [step.id for step in self._placed()])

    def _check_policies(self) -> None:
        if self.blinded and SUPERVISED in self.policies:
            raise ValueError(
                f"a blinded study cannot run {SUPERVISED}, whose questions tell the operator the "
                f"condition. Write blinded = false, or run {PERSONAL}, which never asks"
            )
        if self.carry_over and not {PERSONAL, SUPERVISED} & {*self.conditions.values()}:
            raise ValueError(f"carry_over needs a condition that runs {PERSONAL} or {SUPERVISED}")

    @property
    def policies(self) -> list[str]:
        """Of the conditions, and then of practice."""
        practice = (step.policy for step in (*self.opening, *self.closing) if step.policy)
        return list(dict.fromkeys([*self.conditions.values(), *practice]))

    @property
    def blocks(self) -> int:
        return len(self.conditions) * self.repeats

    @cached_property
    def steps(self) -> dict[str, PlacedStep]:
        """The whole protocol, in order, by id."""
        return {step.id: step for step in self._placed()}

    @cached_property
    def hash(self) -> str:
        """Of all that it means. Comments, layout and the place of the backup do not count."""
        return self.digest("backup")

    def screen(self, name: str) -> Screen:
        own: dict[str, Screen] = {str(key): screen for key, screen in self.screens.items()}
        return own.get(name) or default_screens()[name]

    def _placed(self) -> list[PlacedStep]:
        blocks = [(at, self.block) for at in range(1, self.blocks + 1)]
        parts = [(None, self.opening), *blocks, (None, self.closing)]
        mission_at = [step.kind for step in self.block].index("mission")
        return [
            self._place(step, block, before_mission=bool(block) and at < mission_at)
            for block, steps in parts
            for at, step in enumerate(steps)
        ]

    def _place(self, step: Step, block: int | None, before_mission: bool) -> PlacedStep:
        name, usual = step.id or step.form or step.kind, self.screen(step.kind)
        title = step.title or (self.forms[step.form].title if step.form else usual.title)
        return PlacedStep(
            id=f"block{block}-{name}" if block else name,
            block=block,
            before_mission=before_mission,
            screen=Screen(title=title, text=step.text or usual.text),
            **step.model_dump(include={"kind", *_KINDS_WITH}),
        )


@cache
def default_screens() -> dict[str, Screen]:
    return _Screens.read(Path(__file__).with_name("screens.toml")).screens
