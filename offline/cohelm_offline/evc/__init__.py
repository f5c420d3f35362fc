"""Exploitation vs Caution: a risk-aware policy for an MDP known only by a batch of transitions.

The method is chapter 5 of Angelotti 2023.
"""

from cohelm_offline.evc.batch import Batch, Steps
from cohelm_offline.evc.environments import environment
from cohelm_offline.evc.selection import Selection, select
from cohelm_offline.evc.settings import Settings
from cohelm_offline.evc.transition_files import read_transitions

__all__ = ["Batch", "Selection", "Settings", "Steps", "environment", "read_transitions", "select"]
