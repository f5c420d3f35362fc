"""A simulated person at the belt, and their simulated EEG. All of its numbers are made up.

A person is either fresh or overloaded. A fresh one sorts fastest unaided, but tires. Full aid is
slower, and lets an overloaded one recover. Overload raises theta at Fz and lowers alpha at Pz.
"""

import numpy as np

TICK_S = 0.5
RATE_HZ = 250
LABELS = ("Cz", "Pz", "Oz", "Fz")

# By aid: while fresh, and while overloaded.
SORTED_A_SECOND = {"off": (2.2, 0.6), "hints": (1.8, 0.9), "full": (1.2, 1.1)}
SWITCHES_A_SECOND = {"off": (0.02, 0.004), "hints": (0.015, 0.02), "full": (0.004, 0.08)}
SLIPS_A_SECOND = (0.2, 0.4)
ARRIVALS_A_SECOND = 1.3
BLINKS_A_SECOND = 0.01


class Sorter:
    def __init__(self, rng):
        self.rng = rng
        self.stamina = rng.lognormal(0, 0.6)
        self.gain = rng.lognormal(0, 0.2)  # Skulls differ, which is what a baseline is for.
        self.begin()

    def begin(self):
        self.overloaded = False
        self.sorted = self.slips = self.backlog = 0

    def work(self, aid):
        """One tick."""
        switch_rate = SWITCHES_A_SECOND[aid][self.overloaded]
        switch_rate *= self.stamina if self.overloaded else 1 / self.stamina
        self.overloaded ^= bool(self.rng.random() < switch_rate * TICK_S)
        done = self.rng.poisson(SORTED_A_SECOND[aid][self.overloaded] * TICK_S)
        self.sorted += done
        self.slips += self.rng.poisson(SLIPS_A_SECOND[self.overloaded] * TICK_S)
        self.backlog = max(0, self.backlog + self.rng.poisson(ARRIVALS_A_SECOND * TICK_S) - done)

    def eeg(self, start_s):
        """One tick of stamps, and of microvolts in the order of LABELS."""
        stamps = start_s + np.arange(1, round(TICK_S * RATE_HZ) + 1) / RATE_HZ
        theta_uv, alpha_uv = (7, 6) if self.overloaded else (5, 9)
        theta_uv, alpha_uv = (theta_uv, alpha_uv) * self.rng.lognormal(0, 0.25, 2)
        values = self.rng.normal(0, 4, (len(stamps), len(LABELS)))
        values[:, LABELS.index("Fz")] += theta_uv * np.sin(2 * np.pi * 6 * (stamps - start_s))
        values[:, LABELS.index("Pz")] += alpha_uv * np.sin(2 * np.pi * 10 * (stamps - start_s))
        values *= self.gain
        if self.rng.random() < BLINKS_A_SECOND * TICK_S:
            values[:, LABELS.index("Fz")] += 150 * np.hanning(len(stamps))
        return stamps, values.astype(np.float32)
