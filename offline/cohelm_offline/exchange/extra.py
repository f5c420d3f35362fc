"""pomdp-py itself, or advice on how to get it."""

from typing import Any, TypeAlias

from cohelm_models.errors import CohelmError

try:
    import pomdp_py as pomdp_py
    from pomdp_py.utils import templates as templates
except ModuleNotFoundError:
    raise CohelmError(
        'This needs pomdp-py. In cohelm\'s checkout, run: pip install ".[pomdp-py]"'
    ) from None

Agent: TypeAlias = Any
Item: TypeAlias = Any
"""A state, an action or an observation."""

END, ENDED = "end", "ended"
"""What the last state of a bundle's model holds, and its observation."""
