"""Finding what a participant's earlier missions learned of them. The journal is its only home."""

from collections.abc import Sequence

from cohelm_models.journal import CarriedOver
from cohelm_models.study.counting import counted_in, judge_missions
from cohelm_models.study.records import Participant
from cohelm_service.missions.bundles import NamedBundle
from cohelm_service.missions.store import Store


def from_single_missions(
    store: Store, named_bundle: NamedBundle | None, participant: str, simulated: bool
) -> CarriedOver | None:
    """A dry run under somebody's code says nothing of that person, nor the reverse."""
    own = (
        each
        for each in store.missions()
        if each.participant == participant and each.simulated == simulated
    )
    return _latest(store, named_bundle, counted_in(judge_missions(own)))


def from_earlier_blocks(
    store: Store, named_bundle: NamedBundle | None, person: Participant, block: int | None
) -> CarriedOver | None:
    """Every attempt at a block starts alike, and practice neither gives nor takes."""
    earlier = (each for at in range(1, block or 0) for each in person.attempts_in(at))
    return _latest(store, named_bundle, [each.id for each in earlier if each.counts])


def _latest(
    store: Store, named_bundle: NamedBundle | None, missions: Sequence[str]
) -> CarriedOver | None:
    for mission in reversed(missions):
        if named_bundle and (weights := store.final_weights(mission, named_bundle.reference.hash)):
            return CarriedOver(mission=mission, weights=weights)
    return None
