"""Writing a discrete batch as a table that `cohelm evc` reads."""

from pathlib import Path

import numpy as np
import pandas as pd

from cohelm_models.formats.tables import write_table
from cohelm_offline.evc.batch import Batch

COLUMNS = ("state", "action", "reward", "next_state", "count", "done", "start_weight")


def as_table(batch: Batch) -> pd.DataFrame:
    """All that `read_transitions` needs. Unseen triples have a row too, for their rewards."""
    listed = np.broadcast_to(~batch.terminal[:, None], batch.counts.shape)
    action, state, arrival = np.nonzero(listed)
    states, actions = np.array(batch.states, object), np.array(batch.actions, object)
    starts = np.where((action == 0) & (arrival == 0), batch.start[state], 0)
    triples = states[state], actions[action], batch.rewards[listed], states[arrival]
    values = *triples, batch.counts[listed], batch.terminal[arrival], starts
    table = pd.DataFrame(dict(zip(COLUMNS, values, strict=True)))
    return table.sort_values("count", ascending=False, kind="stable")


def write_transitions(batch: Batch, path: Path | str) -> None:
    write_table(as_table(batch), path)
