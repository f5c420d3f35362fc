"""A domain's operators with objects in place of variables: the propositional form of section 5."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from cohelm_models.errors import CohelmError
from cohelm_offline.meta.atoms import Atom, Vocabulary, parse
from cohelm_offline.meta.domain import MAX_SECONDS, Activity, Domain

MAX_FACTS = 2_048
_ENDS = {"success": Atom("(success)", ()), "failure": Atom("(failure)", ())}


class Operator(NamedTuple):
    """Its first four are sets of facts, a bit to each."""

    needs: int
    forbids: int
    adds: int
    deletes: int
    hidden: dict[str, bool]
    """The unknown facts that it depends on."""
    timer: int = 0
    """n if it begins the nth activity, and -n if it stops it."""
    reward: float = 0.0
    name: str = ""


class Grounding:
    def __init__(self, domain: Domain) -> None:
        self._domain, self._words = domain, Vocabulary(domain)
        self.facts = {end.predicate: bit for bit, end in enumerate(_ENDS.values())}
        self.activities: list[tuple[str, Activity]] = []
        self.decisions: list[Operator] = []
        self.rules: list[Operator] = []
        self.finishes: list[Operator] = []
        """Two for each activity: done, and failed."""
        self._partner: list[Operator] = []

        for activity in domain.activity:
            with _within(f"activity {activity.name}"):
                self._words.add_activity(parse(activity.name))
        for activity in domain.activity:
            with _within(f"activity {activity.name}"):
                self._add_activity(activity)
        for number, rule in enumerate(domain.rule, 1):
            with _within(f"rule {number}"):
                when, then = self._words.conditions(rule.when), self._words.effects(rule.then)
                then += [_ENDS[rule.ends]] if rule.ends else []
                reward = domain.reward.success * (rule.ends == "success") - rule.cost
                for binding in self._words.bindings(when + then):
                    self.rules.append(self._operator(when, then, binding)._replace(reward=reward))
        with _within("goal"):
            if goal := self._for_all(self._visible(domain.goal)):
                reached = self._operator(goal, [_ENDS["success"]], {})
                self.rules.append(reached._replace(reward=domain.reward.success))
        self.rules += self._partner
        with _within("start"):
            start = self._operator([], self._for_all(self._words.effects(domain.start)), {})
        self.start = start.adds & ~start.deletes

    def _add_activity(self, activity: Activity) -> None:
        self._check_numbers(activity)
        words, running = self._words, parse(activity.name)
        idle = running._replace(holds=False)
        when = (words.conditions if activity.partner else self._visible)(activity.when)
        begin, done, failed = map(words.effects, (activity.begin, activity.done, activity.failed))
        stops = [(self._visible(stop.when), words.effects(stop.then)) for stop in activity.stop]
        for atom in [*when, *begin, *done, *failed, *(a for s in stops for a in s[0] + s[1])]:
            if loose := set(atom.variables) - set(running.variables):
                raise CohelmError(f"{atom.fact({})} uses {min(loose)}. Add that to the name")
        for binding in words.bindings([running]):
            name = running.fact(binding)
            self.activities.append((name, activity))
            timer = len(self.activities)
            initiation = self._operator([*when, idle], [*begin, running], binding)
            (self._partner if activity.partner else self.decisions).append(
                initiation._replace(timer=timer, name=name)
            )
            for conditions, effects in stops:
                termination = self._operator([*conditions, running], [*effects, idle], binding)
                self.decisions.append(termination._replace(timer=-timer, name=f"stop {name}"))
            self.finishes += [self._operator([], [*end, idle], binding) for end in (done, failed)]

    def _check_numbers(self, activity: Activity) -> None:
        for seconds in self._possible("seconds", activity.seconds):
            if seconds % 1 or not 1 <= seconds <= MAX_SECONDS:
                raise CohelmError(f"seconds are whole, from 1 to {MAX_SECONDS:,}, not {seconds:g}")
        for chance in self._possible("chance", activity.chance):
            if not 0 <= chance <= 1:
                raise CohelmError(f"a chance is from 0 to 1, not {chance:g}")

    def _possible(self, key: str, given: float | str) -> Sequence[float]:
        if not isinstance(given, str):
            return [given]
        if given in self._domain.unknown and (values := self._domain.unknown[given].values):
            return values
        raise CohelmError(
            f"{key} is {given!r}. Give a number with no quotes, or the name of an unknown that "
            "has `values`"
        )

    def _visible(self, texts: Sequence[str]) -> list[Atom]:
        atoms = self._words.conditions(texts)
        for atom in atoms:
            if atom.predicate in self._words.hidden:
                raise CohelmError(
                    f"{atom.predicate} is unknown to the robot, so only a rule or a partner's "
                    "activity can depend on it"
                )
        return atoms

    def _for_all(self, atoms: list[Atom]) -> list[Atom]:
        return [
            atom._replace(arguments=tuple(binding.get(each, each) for each in atom.arguments))
            for atom in atoms
            for binding in self._words.bindings([atom])
        ]

    def _operator(self, when: list[Atom], then: list[Atom], binding: Mapping[str, str]) -> Operator:
        hidden = {a.fact(binding): a.holds for a in when if a.predicate in self._words.hidden}
        seen = [atom for atom in when if atom.predicate not in self._words.hidden]
        needs, forbids, adds, deletes = (
            sum({self._bit(atom.fact(binding)) for atom in atoms if atom.holds == holds})
            for atoms in (seen, then)
            for holds in (True, False)
        )
        return Operator(needs, forbids, adds, deletes, hidden)

    def _bit(self, fact: str) -> int:
        if (place := self.facts.setdefault(fact, len(self.facts))) >= MAX_FACTS:
            raise CohelmError(
                f"the domain has over {MAX_FACTS:,} facts and activities, which is the limit. Use "
                "fewer objects"
            )
        return 1 << place


@contextmanager
def _within(place: str) -> Iterator[None]:
    try:
        yield
    except CohelmError as error:
        raise CohelmError(f"{place}: {error}.") from None
