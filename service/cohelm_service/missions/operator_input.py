"""The operator's part in a mission: the override that is held, and the question that is open."""

from cohelm_models.errors import CohelmError
from cohelm_models.journal import Answered, Asked, Expired
from cohelm_models.meta.supervision import Guidance
from cohelm_models.task import Task


class OperatorInput:
    """It only keeps the state. The mission sends the commands, and journals what is returned."""

    def __init__(self, task: Task) -> None:
        self.override: str | None = None
        self.steers_through: int | None = None
        """The last window of an override that was asked for. Any other holds until its release."""
        self.asked: Asked | None = None
        """The open question."""
        self._task = task
        self._answer: str | None = None
        self._replies: dict[int, str] = {}

    def hold(self, action: str | None) -> Answered | Expired | None:
        """None lets go. An override takes up an open request to steer, and ends any other
        question, whose answer could no longer be obeyed."""
        if action is not None and action not in self._task.actions:
            raise CohelmError(f"{action!r} is none of {', '.join(self._task.actions)}.")
        self.override = action
        if action is None:
            self.steers_through = None
            return None
        if (asked := self.asked) and asked.question.kind == "steer":
            # The window under way is partly over, so it is not one of those that were asked for.
            self.steers_through = asked.window + 1 + asked.question.windows
            return self._close(asked, self._task.actions[action][asked.question.setting])
        return self.expire()

    def question_for(self, window: int, answer: str) -> Asked:
        """The open question, provided that it is the one meant, and offers this answer."""
        if window in self._replies:
            raise CohelmError(f"That question has already been answered: {self._replies[window]}.")
        if not self.asked or self.asked.window != window:
            raise CohelmError("That question is no longer open, so the answer was not used.")
        if answer not in (options := self.asked.question.options):
            raise CohelmError(f"Answer {' or '.join(options)}, not {answer!r}.")
        return self.asked

    def choose(self, asked: Asked, answer: str) -> Answered:
        self._answer = answer
        return self._close(asked, answer)

    def lapse(self, window: int) -> bool:
        """Lets go, if this window was the last to be steered."""
        if is_over := self.steers_through is not None and window >= self.steers_through:
            self.hold(None)
        return is_over

    def take_guidance(self) -> Guidance:
        """An answer serves one step."""
        answer, self._answer = self._answer, None
        return Guidance(answer, self.override)

    def expire(self) -> Expired | None:
        asked, self.asked = self.asked, None
        return Expired(mission=asked.mission, window=asked.window) if asked else None

    def _close(self, asked: Asked, answer: str) -> Answered:
        self.asked, self._replies[asked.window] = None, answer
        return Answered(mission=asked.mission, window=asked.window, answer=answer)
