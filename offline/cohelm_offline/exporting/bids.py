"""All of a BIDS dataset but its signals: descriptions, events, forms and participants."""

from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any

import pandas as pd

from cohelm_models.study.texts import in_language
from cohelm_offline.analysis.dataset import Dataset
from cohelm_offline.exporting.names import FORMS, PRACTICE, REST, Names
from cohelm_offline.exporting.runs import DERIVATIVES
from cohelm_offline.exporting.tidy import Tidy
from cohelm_offline.exporting.writing import write_json, write_tsv

BIDS_VERSION = "1.11.0"
_README = """{title}

Recorded and exported by cohelm.{mark}

sub-*/beh            For each mission, an events file with a row for each window. For each
                     mission and rest, the sensors' signals, beats and fixations. Times are
                     seconds from the first window's start; n/a marks lost samples.
phenotype            The forms that were asked outside the blocks.
sourcedata           The recordings, as XDF, with the game's streams.
derivatives/cohelm   Tidy tables. dictionary.csv describes every column.

Pilots, excluded participants and aborted attempts are here too. To leave them out, keep the rows
in which `analysed` is True.
"""
_SHARED = """
This is a shareable export. Participants are renumbered, and notes, host names, serial numbers,
paths and dates are removed. Coded heart and gaze data may still be personal data.
"""


class BidsWriter:
    def __init__(self, data: Dataset, names: Names, tidy: Tidy, root: Path) -> None:
        self._data, self._names, self._tidy, self._root = data, names, tidy, root

    def write(self, shareable: bool, notes: Sequence[str]) -> None:
        """After the signals, since only people who have files may be listed."""
        data = self._data
        title = f"A study of the {data.task.name} task" if shareable else data.study.title
        title += f" ({data.mark.lower()})" * bool(data.mark)
        mark = f" {data.mark} data." * bool(data.mark)
        readme = _README.format(title=title, mark=mark) + _SHARED * shareable
        (self._root / "README").write_bytes("\n".join([readme, *notes]).encode())
        for folder, kind in ((self._root, "raw"), (self._root / DERIVATIVES, "derivative")):
            description = {"Name": title, "BIDSVersion": BIDS_VERSION, "DatasetType": kind}
            maker = {"GeneratedBy": [{"Name": "cohelm", "Version": version("cohelm")}]}
            write_json(description | maker, folder / "dataset_description.json")
        self._events()
        self._forms()
        self._phenotype(self._participants())
        for task in (self._names.task, PRACTICE, REST):
            if any(self._root.glob(f"sub-*/beh/*_task-{task}_*_physio.tsv.gz")):
                write_json({"TaskName": task}, self._root / f"task-{task}_physio.json")

    def _events(self) -> None:
        windows, measures = (self._tidy.tables[name] for name in ("windows", "measures"))
        task, screen = self._data.task, self._data.task.screen
        kinds = ["-".join(row) for row in windows[list(task.settings)].to_numpy(str)]
        times = {"onset": measures["onset_s"], "duration": measures["duration_s"]}
        own = windows.drop(columns=["participant", "mission", "end"])
        events = pd.DataFrame(times).assign(trial_type=kinds)
        events = events.join(own.drop(columns=events.columns, errors="ignore"))
        sidecar = self._described("windows", own) | {
            "trial_type": {"Description": "The settings in force for most of the window"},
            "StimulusPresentation": {
                "ScreenDistance": screen.distance_mm / 1000,
                "ScreenOrigin": ["top", "left"],
                "ScreenResolution": [screen.width_px, screen.height_px],
                "ScreenSize": [screen.width_mm / 1000, screen.height_mm / 1000],
            },
        }
        rows_of = windows.groupby("mission").indices
        for run, name in self._names.bids.items():
            subject, label, _ = name.split("_")
            folder = self._root / subject / "beh"
            if (rows := rows_of.get(self._names.runs[run])) is not None:
                table = events.iloc[rows]
            elif any(folder.glob(f"{name}_*")):
                # Gaze needs an events file, whose sidecar describes the screen.
                kind = REST if label == f"task-{REST}" else "start"
                table = pd.DataFrame({"onset": [0], "duration": [None], "trial_type": [kind]})
            else:
                continue
            write_tsv(table, folder / f"{name}_events.tsv")
            if not (path := self._root / f"{label}_events.json").exists():
                write_json({"TaskName": label.removeprefix("task-")} | sidecar, path)

    def _forms(self) -> None:
        answers = self._tidy.tables["answers"].dropna(subset="block")
        table = answers.drop(columns=["participant", "version", "answered_at"], errors="ignore")
        for code, rows in table.groupby(answers["participant"]):
            write_tsv(rows, self._root / f"sub-{code}" / "beh" / f"sub-{code}_task-{FORMS}_beh.tsv")
        if len(table):
            sidecar = {"TaskName": FORMS} | self._described("answers", table)
            write_json(sidecar, self._root / f"task-{FORMS}_beh.json")

    def _participants(self) -> list[str]:
        everybody = self._tidy.tables["participants"]
        people = everybody[[(self._root / f"sub-{c}").exists() for c in everybody["participant"]]]
        table = people[
            ["standing", "analysed", "left_out", "pilot", "simulated", "order", "language"]
        ]
        write_json(self._described("participants", table), self._root / "participants.json")
        _write_by_person(table.set_axis(people["participant"]), self._root / "participants.tsv")
        return list(people["participant"])

    def _phenotype(self, codes: Sequence[str]) -> None:
        answers, study = self._tidy.tables["answers"], self._data.study
        is_wanted = answers["block"].isna() & (answers["kind"] == "rating")
        ratings = answers[is_wanted & answers["participant"].isin(codes)]
        for (step, name), rows in ratings.groupby(["step", "form"]):
            # A correction follows what it corrects.
            table = rows.groupby(["participant", "item"])["value"].last().unstack()
            form = study.forms.get(str(name))
            items = {item.id: item.text for item in form.items} if form else {}
            sidecar: dict[str, Any] = {
                item: {"Description": in_language(items.get(item, item), study.languages[0])}
                for item in table.columns
            }
            sidecar["MeasurementToolMetadata"] = {"Description": f"{name}, as rated at {step}"}
            write_json(sidecar, self._root / "phenotype" / f"{step}.json")
            _write_by_person(table, self._root / "phenotype" / f"{step}.tsv")

    def _described(self, name: str, table: pd.DataFrame) -> dict[str, Any]:
        return {
            column: {"Description": self._tidy.describe(name, column)} for column in table.columns
        }


def _write_by_person(table: pd.DataFrame, path: Path) -> None:
    write_tsv(table.rename("sub-{}".format).reset_index(names="participant_id"), path)
