"""Finding the task's streams and keeping an inlet open to each, away from the control loop."""

import logging
import threading
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any
from xml.etree.ElementTree import ParseError

from cohelm_models.errors import CohelmError
from cohelm_models.signals.devices import Device
from cohelm_models.signals.inputs import (
    Input,
    StreamChoice,
    as_input,
    describe_ambiguity,
    roles,
    shortlist,
)
from cohelm_models.signals.sources import StreamDescription
from cohelm_models.signals.tracks import SensorTrack
from cohelm_models.task import Task
from cohelm_service.streams.inlet import CONNECT_TIMEOUT_S, Inlet, lsl_faults
from cohelm_service.streams.lsl import lsl

_LISTEN_S = 0.25
_PAUSE_S = 0.25
_ROUNDS_A_LOOK_WHEN_SETTLED = 8
_GONE_AFTER_ROUNDS = 3
_GONE_AFTER_SILENT_S = 1.5

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Survey:
    """The streams at one moment. It is replaced whole, so other threads need no lock."""

    inlets: dict[str, Inlet] = field(default_factory=dict)
    """By role."""
    unused: tuple[StreamDescription, ...] = ()
    faults: dict[str, str] = field(default_factory=dict)
    """By role: why no stream, or perhaps not the right one, plays it."""


@dataclass
class _Sighting:
    info: Any
    header_xml: str
    description: StreamDescription
    source: Input | None
    rounds_unseen: int = 0


class Discovery:
    def __init__(
        self, task: Task, devices: Sequence[Device], choices: Mapping[str, StreamChoice]
    ) -> None:
        self._task = task
        self._devices = devices
        self._choices = choices
        self._sightings: dict[str, _Sighting] = {}
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._run, name="discovery", daemon=True)
        self.survey = Survey()
        self.rounds = 0
        self.keep_working_inlets = False
        """Set while measuring, when a better stream is no reason to leave one that works."""

    def start(self) -> None:
        lsl()
        self._thread.start()

    def stop(self) -> None:
        self._stopping.set()
        self._thread.join()
        self.survey = Survey()

    def _run(self) -> None:
        while not self._stopping.is_set():
            # Closing an inlet can block, so this thread holds the last reference to old ones.
            previous = self.survey
            try:
                if self.rounds % _ROUNDS_A_LOOK_WHEN_SETTLED == 0 or not self._is_settled():
                    self._look()
                self.survey = self._bind(previous.inlets)
            except Exception:
                log.exception("Looking for streams failed; trying again.")
            self.rounds += 1
            self._stopping.wait(_PAUSE_S)

    def _is_settled(self) -> bool:
        """Whether nothing that a look could find would be used now. Looking costs 1 % of a core."""
        inlets = self.survey.inlets.values()
        delivering = sum(inlet.silent_s < _GONE_AFTER_SILENT_S for inlet in inlets)
        return self.keep_working_inlets and delivering == len(roles(self._task))

    def _look(self) -> None:
        for sighting in self._sightings.values():
            sighting.rounds_unseen += 1
        for info in lsl().resolve_streams(_LISTEN_S):
            if info.uid() in self._sightings:
                self._sightings[info.uid()].rounds_unseen = 0
                continue
            # Channel labels come only with the full header, which the outlet must be asked for.
            with suppress(*lsl_faults(), ParseError):
                header = lsl().StreamInlet(info, recover=False).info(CONNECT_TIMEOUT_S).as_xml()
                description = StreamDescription.from_xml(header)
                source = as_input(description, self._task, self._devices)
                self._sightings[info.uid()] = _Sighting(info, header, description, source)
        self._sightings = {
            uid: sighting
            for uid, sighting in self._sightings.items()
            if sighting.rounds_unseen < _GONE_AFTER_ROUNDS
        }

    def _bind(self, before: Mapping[str, Inlet]) -> Survey:
        found = [sighting.source for sighting in self._sightings.values() if sighting.source]
        inlets, faults = {}, {}
        for role in roles(self._task):
            rivals = shortlist(role, found, self._choices)
            if len(rivals) > 1:
                faults[role] = describe_ambiguity(role, rivals)
            inlet = before.get(role)
            if inlet and self._is_worth_keeping(inlet, rivals):
                inlet.refresh_offset()
                inlets[role] = inlet
            elif len(rivals) == 1:
                try:
                    inlets[role] = self._open(rivals[0])
                except CohelmError as error:
                    faults[role] = str(error)
                except lsl_faults() as error:
                    faults[role] = f"{rivals[0].description.name} does not answer: {error}"
        in_use = [inlet.source for inlet in inlets.values()]
        unused = (s.description for s in self._sightings.values() if s.source not in in_use)
        return Survey(inlets, tuple(unused), faults)

    def _is_worth_keeping(self, inlet: Inlet, rivals: Sequence[Input]) -> bool:
        if inlet.uid not in self._sightings and inlet.silent_s > _GONE_AFTER_SILENT_S:
            return False
        return self.keep_working_inlets or not rivals or inlet.source in rivals

    def _open(self, source: Input) -> Inlet:
        if source.device:
            # The first meter of a kind imports and compiles, which the control loop must not do.
            track = SensorTrack(self._task, source.device, source.description)
            if track.fault:
                raise CohelmError(track.fault)
        sighting = next(each for each in self._sightings.values() if each.source is source)
        return Inlet(sighting.info, source, sighting.header_xml)
