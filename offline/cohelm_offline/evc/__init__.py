"""Exploitation vs Caution: a risk-aware policy for an MDP known only by a batch of transitions.

The method is chapter 5 of Angelotti 2023.
"""

import lazy_loader

# The names are listed in __init__.pyi, and imported on first use.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
