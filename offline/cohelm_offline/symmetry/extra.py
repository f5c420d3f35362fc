"""What the `flows` extra brings."""

from importlib import import_module
from typing import Any

from cohelm_models.errors import CohelmError


def import_extra(name: str) -> Any:
    try:
        return import_module(name)
    except ModuleNotFoundError:
        raise CohelmError(
            f'Continuous states need {name}. In cohelm\'s checkout, run: pip install ".[flows]"'
        ) from None
