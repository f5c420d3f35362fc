"""The shape of a person's normal beat, and the places where an ECG has it."""

import numpy as np

from cohelm_models.arrays import Floats, Ints
from cohelm_models.compiled import inlined, kernel

HALF_WIDTH_S = 0.09
REFRACTORY_S = 0.2
MIN_KINSHIP = 0.85
"""The correlation at which two proposed beats have the same shape."""
MIN_LIKENESS = 0.8
"""The correlation with the template at which a peak is a beat."""
MAX_SIZE_RATIO = 1.8
MIN_PROMINENCE = 5.0
"""A beat's height over the signal's median size. Peaks of Gaussian noise reach about 3.5."""


@inlined
def _dot(a: Floats, a_start: int, b: Floats, b_start: int, length: int) -> float:
    total = 0.0
    for i in range(length):
        total += a[np.uint64(a_start + i)] * b[np.uint64(b_start + i)]
    return total


@kernel
def commonest_shape(signal: Floats, proposed: Ints, noise: float, rate_hz: float) -> Floats:
    """The mean of the largest family of like beats, or zeros if none stands out of the noise."""
    half = int(HALF_WIDTH_S * rate_hz)
    width = 2 * half + 1
    starts, norms, count = np.empty(len(proposed), np.int64), np.empty(len(proposed)), 0
    for peak in proposed:
        if half <= peak < len(signal) - half:
            starts[count] = peak - half
            norms[count] = np.sqrt(_dot(signal, peak - half, signal, peak - half, width))
            count += 1

    kin = np.zeros((count, count), np.bool_)
    head, best_weight = 0, 0.0
    for a in range(count):
        weight = 0.0
        for b in range(count):
            likeness = _dot(signal, starts[a], signal, starts[b], width) / (norms[a] * norms[b])
            if likeness > MIN_KINSHIP and 1 / MAX_SIZE_RATIO < norms[a] / norms[b] < MAX_SIZE_RATIO:
                kin[a, b] = True
                # P and T waves can be as many as the beats, but they are smaller.
                weight += likeness * min(signal[starts[b] + half], 1.0)
        if weight > best_weight:
            head, best_weight = a, weight

    template, members = np.zeros(width), 0
    for b in range(count):
        if kin[head, b]:
            members += 1
            for i in range(width):
                template[i] += (signal[starts[b] + i] - template[i]) / members
    if members < 3 or template[half] < MIN_PROMINENCE * noise:
        return np.zeros(width)
    return template


@kernel
def match_shape(signal: Floats, template: Floats, rate_hz: float) -> tuple[Floats, Floats]:
    """Where the signal has the template's shape and size, as fractional indices, and how alike."""
    width = len(template)
    half, energy = width // 2, _dot(template, 0, template, 0, width)
    fit = np.zeros(len(signal) - width + 1)
    for tap in range(width):
        shifted, weight = signal[tap:], template[tap] / energy
        for i in range(len(fit)):
            fit[i] += weight * shifted[i]

    beats, likenesses = np.empty(len(fit)), np.empty(len(fit))
    count, last_score = 0, 0.0
    for i in range(1, len(fit) - 1):
        if not (1 / MAX_SIZE_RATIO < fit[i] < MAX_SIZE_RATIO and fit[i - 1] < fit[i] >= fit[i + 1]):
            continue
        # The top of the parabola through three points.
        shift = (fit[i - 1] - fit[i + 1]) / (2 * (fit[i - 1] - 2 * fit[i] + fit[i + 1]))
        size = fit[i] - shift * (fit[i - 1] - fit[i + 1]) / 4
        likeness = size * np.sqrt(energy / _dot(signal, i, signal, i, width))
        if likeness < MIN_LIKENESS:
            continue
        score = likeness * min(size, 1 / size)
        if count and i + half - beats[count - 1] < REFRACTORY_S * rate_hz:
            if score <= last_score:
                continue
            count -= 1
        beats[count], likenesses[count], last_score = i + half + shift, likeness, score
        count += 1
    return beats[:count], likenesses[:count]
