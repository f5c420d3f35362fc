"""Solving (I - discount * P) x = b inside kernels, where LAPACK's overhead would outweigh the work.

The matrix is diagonally dominant by rows, so elimination is stable without pivoting.
"""

from cohelm_models.arrays import Floats
from cohelm_models.compiled import inlined, kernel


@inlined
def add_scaled(total: Floats, scale: float, row: Floats) -> None:
    for at in range(len(total)):
        total[at] += scale * row[at]


@inlined
def dot(left: Floats, right: Floats) -> float:
    total = 0.0
    for at in range(len(left)):
        total += left[at] * right[at]
    return total


@kernel
def factor(moves: Floats, discount: float) -> None:
    """Replace an (S, S) transition matrix P by the LU factors of I - discount * P."""
    size = len(moves)
    for row in range(size):
        for column in range(size):
            moves[row, column] *= -discount
        moves[row, row] += 1
        for pivot in range(row):
            if moves[row, pivot]:
                multiple = moves[row, pivot] / moves[pivot, pivot]
                moves[row, pivot] = multiple
                add_scaled(moves[row, pivot + 1 :], -multiple, moves[pivot, pivot + 1 :])


@kernel
def to_values(factors: Floats, vector: Floats) -> None:
    """Turn each state's reward into its value, in place."""
    for row in range(len(vector)):
        vector[row] -= dot(factors[row, :row], vector)
    for row in range(len(vector) - 1, -1, -1):
        later = dot(factors[row, row + 1 :], vector[row + 1 :])
        vector[row] = (vector[row] - later) / factors[row, row]


@kernel
def to_visits(factors: Floats, vector: Floats) -> None:
    """Turn a start distribution into discounted visits to each state: the transposed system."""
    for row in range(len(vector)):
        vector[row] /= factors[row, row]
        add_scaled(vector[row + 1 :], -vector[row], factors[row, row + 1 :])
    for row in range(len(vector) - 1, 0, -1):
        add_scaled(vector[:row], -vector[row], factors[row])
