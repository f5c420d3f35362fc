"""The inputs of Algorithm 8 in Angelotti 2023, checked once. Defaults are from section 5.3.2."""

from dataclasses import dataclass

from cohelm_models.errors import CohelmError

RISKS = ("var", "cvar")
BASELINES = ("bcr", "norbu", "spibb", "bopah")
HIGHEST_DISCOUNT = 0.9999
HIGHEST_CAP = 1_000_000
MOST_SOLVED_MODELS = 100


@dataclass(frozen=True, kw_only=True)
class Settings:
    discount: float = 0.9
    """The one by which policies are judged."""
    risk: str = "var"
    level: float = 0.25
    """q: the share of plausible models that count as the bad case."""
    alpha: float = 0.01
    """The chance that a candidate's interval misses its quantile."""
    tolerance: float = 0.01
    """Sampling stops at an interval this wide, as a share of the range of the values drawn."""
    round_size: int = 2_000
    """k: models drawn for a candidate between two looks at its interval."""
    cap: int = 200_000
    """The most models drawn for one candidate."""
    solved_models: int = 3
    """l: posterior models that are solved for candidates, besides the trivial model."""
    planning_discounts: tuple[float, ...] = (0.2, 0.4, 0.6, 0.8)
    """Those models are solved at `discount`, and at each of these that is lower."""
    baselines: tuple[str, ...] = BASELINES
    """`bcr` and `norbu` are deterministic, `spibb` and `bopah` stochastic."""
    share_models: bool = False
    """Judge all candidates on the same models: faster, and near ties depend less on luck."""

    def __post_init__(self) -> None:
        for discount in (self.discount, *self.planning_discounts):
            _check_range("A discount", discount, 0, HIGHEST_DISCOUNT)
        _check_range("The risk level", self.level, 0.001, 0.999)
        _check_range("alpha", self.alpha, 1e-6, 0.5)
        _check_range("The tolerance", self.tolerance, 0, 1)
        _check_range("The cap", self.cap, 2, HIGHEST_CAP)
        _check_range("The round size", self.round_size, 100, HIGHEST_CAP)
        _check_range("The number of solved models", self.solved_models, 0, MOST_SOLVED_MODELS)
        check_choice("risk measure", self.risk, RISKS)
        for baseline in self.baselines:
            check_choice("baseline", baseline, BASELINES)


def check_choice(what: str, given: str, choices: tuple[str, ...]) -> None:
    if given not in choices:
        raise CohelmError(f"There is no {what} {given!r}. Choose from: {', '.join(choices)}.")


def _check_range(what: str, given: float, lowest: float, highest: float) -> None:
    if not lowest <= given <= highest:
        raise CohelmError(f"{what} is {given:,}. It must be from {lowest:,} to {highest:,}.")
