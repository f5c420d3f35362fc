"""A person at the terminal as the oracle."""

import re
from collections.abc import Callable
from typing import TextIO, TypeVar

from cohelm_models.meta.asking import NO, YES
from cohelm_models.meta.roles import Occasion
from cohelm_models.meta.teaching import Tip, teaching_tips
from cohelm_offline.meta.experiment import Episodes, Run
from cohelm_offline.meta.process import Process, State

_Answer = TypeVar("_Answer")

_OPENINGS: dict[Occasion, str] = {
    "query": "I have a question. Now:",
    "free query": "While I am busy, suppose that it comes to this:",
    "demonstration": "Show me, please. Now:",
}
_YES_NO = {"y": True, "yes": True, "n": False, "no": False}


class TerminalOracle:
    """Raises EOFError once the person has left."""

    def __init__(self, process: Process, answers: TextIO, say: Callable[[str], None]) -> None:
        self._process, self._answers, self._say = process, answers, say

    def name(self, state: State, occasion: Occasion) -> int:
        self._show(_OPENINGS[occasion], state)
        names = self._process.action_names(state)
        self._say("\n".join(f"  {number:>2}. {name}" for number, name in enumerate(names, 1)))
        known = {_bare(name): at for at, name in enumerate(names)}
        known |= {str(at + 1): at for at in range(len(names))}
        return self._read(f"What should I do? Type 1 to {len(names)}, or the action.", known)

    def approves(self, state: State, action: int, occasion: Occasion) -> bool:
        self._show(_OPENINGS[occasion], state)
        name = self._process.action_names(state)[action]
        return self._read(f"Is {name} a best thing to do? Type y or n.", _YES_NO)

    def teach(self, run: Run) -> Episodes:
        """The episodes that were finished, with feedback after each."""
        self._say("Guide the robot to succeed soonest, or type q to stop. It does not know this:")
        for name, chosen in self._process.unknowns.spelt_out(run.truth).items():
            order = ", from first to last" if self._process.domain.unknown[name].order else ""
            self._say(f"  {name}{order}: {', '.join(map(str, chosen)) or 'none'}")
        episodes = []
        try:
            for episode in run.play(self):
                episodes.append(episode)
                end = "succeeded" if episode.success else "failed"
                self._say(f"\nEpisode {len(episodes)} {end} after {episode.seconds:g} s.")
                tips = teaching_tips(run.learner, episode)
                for tip in tips:
                    self._advise(tip)
                if episode.lessons and not tips:
                    self._say("  I know of no answers that would have taught me more.")
        except EOFError:
            self._say(f"Stopped in episode {len(episodes) + 1}, which is not counted.")
        return episodes

    def _advise(self, tip: Tip[State]) -> None:
        names = self._process.action_names(tip.state)
        answers = dict(enumerate(names)) if tip.about is None else {YES: "yes", NO: "no"}
        asked = "" if tip.about is None else f", asked about {names[tip.about]}"
        advice = f"{answers[tip.better]} would have taught me more than {answers[tip.given]}"
        self._show(f"At step {tip.step + 1}{asked}, {advice}. That was here:", tip.state)

    def _show(self, opening: str, state: State) -> None:
        running = [f"{name} for {s} s" for name, s in self._process.running(state).items()]
        self._say(f"\n{opening}\n  {'  '.join(self._process.facts(state))}")
        if running:
            self._say(f"  Running: {'; '.join(running)}")

    def _read(self, prompt: str, known: dict[str, _Answer]) -> _Answer:
        self._say(prompt)
        for line in self._answers:
            if (typed := _bare(line)) in known:
                return known[typed]
            if typed in ("q", "quit"):
                break
            self._say(f"I did not understand {line.strip()[:40]!r}. {prompt}")
        raise EOFError


def _bare(text: str) -> str:
    return " ".join(re.findall(r"[\w-]+", text.casefold()))
