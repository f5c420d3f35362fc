"""`evc`."""


def evc() -> None:
    """Choose a risk-aware policy for an MDP from a batch of transitions."""
