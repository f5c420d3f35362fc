import os

import pytest

from cohelm_models.errors import CohelmError
from cohelm_models.study.log import DERIVED_MARK, LOG_FILE, Unblinded
from cohelm_models.study.reading import read_study
from cohelm_offline.folders import creating
from cohelm_offline.importing.sources import import_windows
from cohelm_service.study.mentions import ERASED_REASON
from cohelm_service.study.withdrawing import withdraw
from tests.service.study.labs import lab, short_study, whole_session

GONE, KEPT = "Gone17", "Kept42"


@pytest.fixture
def runner(tmp_path):
    (tmp_path / "drive").mkdir()
    with lab(tmp_path / "data", short_study(backup=str(tmp_path / "drive"))) as runner:
        # As in builds of SQLite that leave deleted rows in their pages.
        runner.rig.store._database.execute("PRAGMA secure_delete = OFF")
        for seed, code in enumerate((GONE, KEPT)):
            runner.rig.seat(seed)
            whole_session(runner, code)
        yield runner


def holders(root, needle):
    files = (path for path in root.rglob("*") if path.is_file())
    return {path.name for path in files if needle in path.read_bytes() + os.fsencode(path)}


def marks_of(runner, code):
    """Bytes that are this person's alone: ids, a note, a heart rate and raw samples."""
    person = runner.person(code)
    recording = (runner.rig.folder / person.attempts[-1].file).read_bytes()
    texts = [run.id for run in person.runs] + [f"{code} wears glasses"]
    texts.append(repr(person.rests[0].baseline.levels["hr_bpm"]))
    return [*map(str.encode, texts), recording[len(recording) // 2 :][:64]]


def test_no_byte_of_them_is_left_and_nothing_of_anyone_else_is_lost(runner, tmp_path):
    data = runner.rig.folder
    import_windows([data]).frame.to_csv(data / "windows.csv", index=False)
    ages = f'\ufeffParticipant;âge;note\r\n{GONE};31;"two\nlines"\r\n{KEPT};44;\r\n'
    (data / "ages.csv").write_bytes(ages.encode())
    gone, kept = marks_of(runner, GONE), marks_of(runner, KEPT)
    for name, content in {
        f"analysis/{DERIVED_MARK}": b"",
        "analysis/heat.png": b"\0their gaze",
        "bundles/ours/bundle.json": gone[0],
        f"rests/{gone[0].decode()} - Copy.xdf": gone[-1],
    }.items():
        (data / name).parent.mkdir(parents=True, exist_ok=True)
        (data / name).write_bytes(content)
    assert all(holders(tmp_path, mark) for mark in gone)
    assert "cohelm.sqlite-wal" in holders(tmp_path, GONE.encode())
    before = [holders(tmp_path, mark) - {"cohelm.sqlite-wal"} for mark in kept]

    assert withdraw(runner, GONE).remaining == []

    assert [holders(tmp_path, mark) for mark in gone] == [set()] * len(gone)
    assert holders(tmp_path, GONE.encode()) == {LOG_FILE}
    assert (data / LOG_FILE).read_text("utf-8").count(GONE) == 1
    assert not (data / "analysis").exists()
    assert all(holders(tmp_path, mark) >= was for mark, was in zip(kept, before, strict=True))
    assert (
        data / "ages.csv"
    ).read_bytes() == f"\ufeffParticipant;âge;note\r\n{KEPT};44;\r\n".encode()
    stored = read_study(data)
    assert stored.participants[GONE].standing == "withdrawn"
    ((person, attempt),) = stored.counted()
    assert stored.journal(attempt.id)[0].participant == person.code == KEPT
    with pytest.raises(CohelmError, match="has withdrawn"):
        runner.person(GONE)


def test_what_cohelm_cannot_judge_is_reported_and_left_alone(runner):
    data = runner.rig.folder
    (data / "diary.txt").write_text(f"{GONE} came late.")
    (data / "older.csv").write_text(f"participant\n{GONE}\n")
    os.utime(data / "older.csv", (1e9, 1e9))
    (data / "ages.xlsx").write_bytes(b"PK")
    (data / "wide.csv").write_text(f"participant\n{GONE}\n", "utf-16")
    (data / f"recordings/{GONE.lower()}_labrecorder.xdf").write_bytes(b"\0")
    told = [
        "ages.xlsx cannot be searched. Look through it.",
        "diary.txt may name them. Look through it.",
        "recordings/gone17_labrecorder.xdf is named after them. Delete it, if it is theirs.",
        "wide.csv may name them. Look through it.",
    ]
    # Asking again must not pass for an all-clear.
    assert [withdraw(runner, GONE).remaining for _ in range(2)] == [told, told]
    assert list(read_study(data).participants[GONE].to_see_to) == told
    assert holders(data, GONE.encode()) == {LOG_FILE, "diary.txt", "older.csv"}


def test_reasons_outputs_and_the_labs_own_work(runner, tmp_path):
    data = runner.rig.folder
    runner.record(Unblinded(reason=f"{GONE.upper()} fainted"))
    runner.remark(runner.person(KEPT), "note", f"Came with {GONE}")
    runner.verify(runner.person(KEPT))
    for out in (data / "analysis", tmp_path / "paper"):
        with creating(out, data) as draft:
            (draft / "figures").mkdir()
            (draft / "figures/gaze.svg").write_text("Their gaze")
    (data / "analysis/models.R").write_text("A week's work")
    (data / "analysis/mine.csv").write_text(f"subject\nsub-{GONE.lower()}\n{KEPT}\n")
    assert len(list(tmp_path.rglob(LOG_FILE))) == 3

    note, outside, own = withdraw(runner, GONE).remaining

    assert note.startswith(f"A note or a reason about {KEPT} may name them")
    assert outside.startswith(f"{tmp_path / 'paper'} was written outside the data folder")
    assert own.startswith("analysis keeps files that cohelm did not write")
    assert {path.name: path.read_text() for path in (data / "analysis").iterdir()} == {
        "models.R": "A week's work",
        "mine.csv": f"subject\n{KEPT}\n",
    }
    assert holders(tmp_path, b"fainted") == set()
    assert [each.text for each in runner.state.deviations if not each.participant] == [
        ERASED_REASON
    ]


def test_a_backup_that_is_away_stays_due_until_it_is_erased(runner, tmp_path):
    (tmp_path / "drive").rename(tmp_path / "pocket")
    (remaining,) = withdraw(runner, GONE).remaining
    assert "Connect it and withdraw again" in remaining
    assert read_study(runner.rig.folder).participants[GONE].left
    (tmp_path / "pocket").rename(tmp_path / "drive")
    assert withdraw(runner, GONE).remaining == []
    assert holders(tmp_path, GONE.encode()) == {LOG_FILE}
    assert read_study(runner.rig.folder).participants[GONE].left is None


def test_someone_who_recorded_nothing_takes_nothing_else_with_them(runner):
    table = runner.rig.folder / "people.csv"
    runner.enrol("P03")
    table.write_text(f"participant\n{KEPT}\nP03\n")
    assert withdraw(runner, "P03").erased == ["people.csv"]
    assert table.read_text() == f"participant\n{KEPT}\n"
    assert runner.session is None
