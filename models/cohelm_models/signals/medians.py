"""A median for kernels. Numba's own takes seconds to compile."""

import numpy as np

from cohelm_models.arrays import Floats
from cohelm_models.compiled import kernel

MAX_POINTS = 512
_GOLDEN = (5**0.5 - 1) / 2


@kernel
def median(values: Floats) -> float:
    """The lower median of finite values; NaN of none.

    Of more than `MAX_POINTS` values it is that of so many, picked by the golden ratio so as not
    to fall in step with anything periodic.
    """
    count = min(len(values), MAX_POINTS)
    if count == 0:
        return np.nan
    points = np.empty(count)
    for i in range(count):
        turn = i * _GOLDEN
        points[i] = values[i if count == len(values) else int((turn - int(turn)) * len(values))]

    middle, low, high = (count - 1) // 2, 0, count - 1
    while low < high:  # Hoare's selection
        pivot, left, right = points[middle], low, high
        while left <= right:
            while points[left] < pivot:
                left += 1
            while points[right] > pivot:
                right -= 1
            if left <= right:
                points[left], points[right] = points[right], points[left]
                left += 1
                right -= 1
        if right < middle:
            low = left
        if left > middle:
            high = right
    return float(points[middle])
