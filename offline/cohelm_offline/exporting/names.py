"""What an export calls each participant, rest and mission."""

import re
from collections import Counter

from cohelm_models.study.records import RestRun
from cohelm_offline.analysis.dataset import Dataset

REST, PRACTICE, FORMS = "rest", "practice", "forms"


class Names:
    """An id holds its date, and a code may hold initials or a date, so sharing replaces both."""

    def __init__(self, data: Dataset, shareable: bool) -> None:
        # A withdrawn person keeps their place, so a number means the same person in every export.
        self.shared_as = {person.code: f"S{at:03}" for at, person in enumerate(data.people, 1)}
        self.people = self.shared_as if shareable else {code: code for code in self.shared_as}
        own = re.sub("[^A-Za-z0-9]", "", data.task.name)
        self.task = "mission" if own.lower() in ("", REST, PRACTICE, FORMS) else own
        self.bids: dict[str, str] = {}
        """By a rest's or a mission's id, how the names of its files begin."""
        for person in data.people:
            runs: Counter[str] = Counter()
            for run in (*person.rests, *person.attempts):
                task = REST if isinstance(run, RestRun) else self.task if run.block else PRACTICE
                runs[task] += 1
                self.bids[run.id] = f"{self.subject(person.code)}_task-{task}_run-{runs[task]:02}"
        self.runs = self.bids if shareable else {name: name for name in self.bids}

    def subject(self, code: str) -> str:
        return f"sub-{self.people[code]}"
