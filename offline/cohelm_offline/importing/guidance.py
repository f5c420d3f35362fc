"""What the operator gave the controller at each window, from a journal that has holes."""

from collections.abc import Iterable
from itertools import count

from cohelm_models.journal import Acknowledged, Answered, Asked, Decided, Overridden
from cohelm_models.meta.supervision import Guidance
from cohelm_offline.importing.recording import Recording


def guidance_in(recording: Recording, windows: Iterable[int]) -> dict[int, Guidance]:
    """A decision tells its own. Where one is lost, the answers and overrides around it do."""
    decisions = {each.window: each for each in recording.entries(Decided)}
    steered = {each.window for each in recording.entries(Asked) if each.question.kind == "steer"}
    answers = {
        each.window + 1: each.answer
        for each in recording.entries(Answered)
        if each.window not in steered
    }
    overrides = recording.entries(Overridden)
    # Commands are numbered in a row. Each is the opening, an operator's own, or a decision's.
    operators = {each.seq for each in overrides if not each.lapsed}
    seq = min((each.seq for each in recording.entries(Acknowledged)), default=0)
    given, held = {}, None
    for window in windows:
        if decision := decisions.get(window):
            given[window], seq = decision.guidance, decision.seq
        else:
            before, seq = seq, next(at for at in count(seq + 1) if at not in operators)
            since = [each.action for each in overrides if before < each.seq <= seq]
            given[window] = Guidance(answers.get(window), since[-1] if since else held)
        held = given[window].override
    return given
