"""One operator's station: idle, taking a baseline or running a mission."""

import logging
import math
import sqlite3
from collections.abc import Callable, Collection
from pathlib import Path

from cohelm_models.errors import CohelmError
from cohelm_models.journal import Baseline, Entry, Stepped
from cohelm_models.signals.baseline import resting_roles
from cohelm_models.study.counting import STOPPED
from cohelm_models.task import Task
from cohelm_service.link.protocol import Phase
from cohelm_service.link.server import GameLink
from cohelm_service.missions.assignment import Assignment, new_id, rest_file, timestamp
from cohelm_service.missions.mission import Mission
from cohelm_service.missions.plan import Plan, unmeasurable
from cohelm_service.missions.recorder import Recorder
from cohelm_service.missions.rest import Rest
from cohelm_service.missions.store import Store
from cohelm_service.streams.discovery import Discovery
from cohelm_service.streams.inlet import Inlet
from cohelm_service.streams.lsl import local_clock_s

BASELINE_LIFE_S = 30 * 60
_WAY_OUT = "Put that right, or start without that sensor."

log = logging.getLogger(__name__)


class Station:
    """Every method is for the control loop's thread alone."""

    def __init__(
        self,
        task: Task,
        folder: Path,
        store: Store,
        link: GameLink,
        discovery: Discovery,
        announce: Callable[[Entry], None],
    ) -> None:
        self.task = task
        self.link = link
        self.discovery = discovery
        self.inlets: dict[str, Inlet] = {}
        self.activity: Rest | Mission | None = None
        self.latest: tuple[Mission, Plan] | None = None
        """The running mission, or else the last one."""
        self.notice: str | None = None
        """What went wrong last, until the next rest or mission starts."""
        self.earlier_baselines: list[Baseline] = []
        """Those of the person who rested last, before that rest."""
        self._folder = folder
        self._store = store
        self._announce = announce
        self._baseline: Baseline | None = None
        self._baseline_taken_s = self._began_s = -math.inf

    @property
    def phase(self) -> Phase:
        if self.activity is None:
            return "idle"
        return "rest" if isinstance(self.activity, Rest) else "mission"

    @property
    def busy_s(self) -> float:
        """How long the rest or the mission has been running."""
        return local_clock_s() - self._began_s

    @property
    def baseline(self) -> Baseline | None:
        """The one that the next mission will use. It serves that mission only."""
        is_fresh = local_clock_s() - self._baseline_taken_s < BASELINE_LIFE_S
        return self._baseline if is_fresh else None

    def start_rest(
        self, participant: str | None, marker: Stepped | None = None, rest_s: float | None = None
    ) -> None:
        """A study's `marker` names the rest, and goes into its recording."""
        self._check_ready()
        if absent := [role for role in resting_roles(self.task) if role not in self.inlets]:
            raise CohelmError(f"A baseline needs a {absent[0]} stream, and none is found.")
        self._drain()
        self.earlier_baselines = self._store.baselines(participant) if participant else []
        rest_id = marker.mission if marker else new_id()
        recorder = Recorder(self._folder / rest_file(rest_id))
        if marker:
            recorder.note(marker, local_clock_s())
        task = self.task.model_copy(update={"rest_s": rest_s or self.task.rest_s})
        self._begin(Rest(rest_id, participant, task, recorder))
        self.link.duration_s = task.rest_s
        self.link.command("rest", rest_id, None, self.task.start_settings)

    def start_mission(self, plan: Plan, assignment: Assignment | None = None) -> None:
        self._check_ready(plan.without)
        assignment = assignment or Assignment(new_id(), self.baseline)
        started = assignment.opening(self.task, plan)
        owner = assignment.baseline.participant if assignment.baseline else None
        if owner not in (None, started.participant):
            raise CohelmError(f"The baseline is {owner}'s. Take one for {plan.participant}.")
        if plan.controller.is_adaptive and (
            causes := unmeasurable(self.task, plan.controller.needs, self.inlets, started.rest)
        ):
            # A study may be blind.
            name = "The mission" if assignment.study else plan.controller.policy
            raise CohelmError(f"{name} cannot run: {'; '.join(causes)}. {_WAY_OUT}")
        self._drain()
        recorder = Recorder(self._folder / assignment.file)
        self.link.duration_s = started.windows and started.windows * self.task.window_s
        mission = Mission(
            started, plan.controller, self.link, recorder, self._note, local_clock_s()
        )
        self.latest = mission, plan
        self._begin(mission)

    def forget(self, participant: str) -> None:
        """Erase them from memory and from the database. It takes too long for a running mission."""
        self.latest = self._baseline = self.notice = None
        self.earlier_baselines = []
        self._store.erase(participant)

    def override(self, action: str | None) -> None:
        if not isinstance(self.activity, Mission):
            raise CohelmError("No mission is running.")
        self.activity.set_override(action)

    def answer(self, mission: str, window: int, answer: str) -> None:
        if not (isinstance(self.activity, Mission) and self.activity.id == mission):
            raise CohelmError("That question's mission is not running, so the answer was not used.")
        self.activity.answer(window, answer)

    def stop(self, cause: str = STOPPED) -> None:
        if self.activity is None:
            raise CohelmError("Nothing is running.")
        activity = self.activity
        self._go_idle()
        if isinstance(activity, Mission):
            activity.finish(cause)
        else:
            activity.recorder.close()

    def turn(self, wait_s: float) -> bool:
        """Wait for the stream that matters most, then act on all that has arrived.

        Returns whether there was such a stream to wait for.
        """
        self._follow_discovery()
        awaited = self.activity.awaited_role() if self.activity else None
        for role in sorted(self.inlets, key=lambda role: role != awaited):
            inlet = self.inlets[role]
            stamps, values = inlet.pull(wait_s if role == awaited else 0.0)
            if self.activity and len(stamps):
                self.activity.push(role, stamps, values, inlet.offset_s)
        for report in self.link.poll():
            if isinstance(self.activity, Mission):
                self.activity.hear(report)
        if self.activity:
            self.activity.advance(local_clock_s())
            self._conclude(self.activity)
        return awaited in self.inlets

    def _check_ready(self, without: Collection[str] = ()) -> None:
        if self.activity:
            raise CohelmError(f"A {self.phase} is running. Wait for it, or stop it.")
        self._follow_discovery()
        faults = self.discovery.survey.faults
        if relevant := [fault for role, fault in faults.items() if role not in without]:
            raise CohelmError(" ".join(relevant))

    def _drain(self) -> None:
        """What arrived before the request belongs to neither rest nor mission."""
        for inlet in self.inlets.values():
            inlet.pull()

    def _begin(self, activity: Rest | Mission) -> None:
        self.activity, self.notice = activity, None
        # A repeated rest may be cut short or turn out poor, so the last one is kept meanwhile.
        repeater = activity.participant if isinstance(activity, Rest) else None
        if not (repeater and self._baseline and self._baseline.participant == repeater):
            self._baseline = None
        self._began_s = local_clock_s()
        self.discovery.keep_working_inlets = True
        for inlet in self.inlets.values():
            activity.attach(inlet.source, inlet.header_xml)

    def _go_idle(self) -> None:
        if self.activity and self.activity.recorder.fault:
            self.notice = self.activity.recorder.fault
        self.activity = None
        self.discovery.keep_working_inlets = False
        self.link.command("idle", None, None, self.task.start_settings)

    def _follow_discovery(self) -> None:
        before, self.inlets = self.inlets, self.discovery.survey.inlets
        for role, inlet in self.inlets.items():
            if self.activity and inlet is not before.get(role):
                self.activity.attach(inlet.source, inlet.header_xml)

    def _conclude(self, activity: Rest | Mission) -> None:
        if isinstance(activity, Mission):
            if activity.ended:
                self._go_idle()
        elif activity.is_over:
            self.stop()
            self._keep_baseline(activity)

    def _keep_baseline(self, rest: Rest) -> None:
        baseline = rest.baseline(timestamp(), self.earlier_baselines)
        self._keep(lambda: self._store.note_baseline(baseline))
        if baseline.usable:
            self._baseline, self._baseline_taken_s = baseline, local_clock_s()
        else:
            self.notice = "The signal was too poor for a baseline. Check the sensor and repeat it."

    def _note(self, entry: Entry) -> None:
        self._keep(lambda: self._store.note(entry))
        self._announce(entry)

    def _keep(self, write: Callable[[], None]) -> None:
        """A participant's mission cannot be repeated, so it outlives a failing disk."""
        try:
            write()
        except sqlite3.Error as error:
            self.notice = f"The database could not be written: {error}."
            log.error(self.notice)
