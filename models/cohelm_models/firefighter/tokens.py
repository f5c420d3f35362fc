"""What a person can do, and the codes under which the game records it."""

from cohelm_models.firefighter.records import Record
from cohelm_models.task import firefighter_task

EVENT_CHANNELS = {
    name: channel.tokens for name, channel in firefighter_task().channels.items() if channel.tokens
}
TOKENS = ("", *(token for tokens in EVENT_CHANNELS.values() for token in tokens))
"""Every token of the game's messages. A token's code is its place here."""

NOTHING = 0
FRONT, BACK, LEFT, RIGHT, SPACE = map(TOKENS.index, ("front", "back", "left", "right", "space"))
MINUS, PLUS, PUSH, WRENCH = map(TOKENS.index, ("minus", "plus", "push", "wrench"))
REMOVE_ALARM, GIVE_UP, KEYBOARD = map(TOKENS.index, ("removeAlarm", "giveUp", "keyboard"))
FIRST_LEAK, LAST_LEAK, FIRST_ALARM = map(TOKENS.index, ("clickLeak0", "clickLeak8", "0"))


class Inputs(Record):
    """A person's hands during one step."""

    arrow: int
    """The arrow key held down, or NOTHING."""
    press: int
    """One key press or click, or NOTHING."""
    by_key: bool
    """Whether `press` came from the keyboard rather than the mouse."""
