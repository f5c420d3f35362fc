"""pomdp-solve's `.alpha` format: for each vector, a line with its action and one of values."""

from collections.abc import Iterator

import numpy as np

from cohelm_models.arrays import Floats
from cohelm_offline.solving.text_files import spell
from cohelm_offline.solving.tokens import Tokens
from cohelm_offline.solving.vectors import AlphaVectors


def parse_alpha(tokens: Tokens, n_actions: int, n_states: int) -> AlphaVectors:
    vectors: list[Floats] = []
    actions = []
    while tokens.next or not vectors:
        actions.append(tokens.index(n_actions, "actions"))
        # Lines count here: a file for another model could otherwise be cut into vectors anyhow.
        if not tokens.at_new_line():
            raise tokens.unexpected("the action to stand alone on its line")
        vectors.append(tokens.line_of_numbers())
        if len(vectors[-1]) != n_states:
            raise tokens.error(
                f"The vector has {len(vectors[-1])} values, but the model has {n_states} states."
            )
    return AlphaVectors(np.array(vectors), np.array(actions, dtype=np.int64))


def alpha_lines(policy: AlphaVectors) -> Iterator[str]:
    for vector, action in zip(*policy, strict=True):
        yield from (str(action), spell(vector), "")
