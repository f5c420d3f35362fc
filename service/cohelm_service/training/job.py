"""The process that runs `cohelm import` and `cohelm train` for the daemon, and clears up.

It reads an `Order` from the first line of its input, and gives up as soon as that input closes.
So a cancellation, a shutdown and a killed daemon all end the same way: with no process left, and
no table of anyone's windows.
"""

import os
import shutil
import signal
import subprocess
import sys
import threading
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import psutil
from pydantic import BaseModel

from cohelm_service.cli.output import PROGRESS_VARIABLE
from cohelm_service.training.lab_files import CONFIG_FILE, TASK_FILE

_WATCH_EVERY_S = 0.2
_GRACE_S = 3.0


class Order(BaseModel):
    work_folder: Path
    """An empty folder. The bundle will be `bundle` in it."""
    recordings: list[Path]
    """All in one folder."""
    files: dict[str, str]
    """From `lab_files`."""
    options: list[str]


def main() -> int:
    order = Order.model_validate_json(sys.stdin.buffer.readline())
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    # Every process that this one starts inherits its priority.
    if sys.platform == "win32":
        psutil.Process().nice(psutil.BELOW_NORMAL_PRIORITY_CLASS)
    else:
        os.nice(10)
    dismissed = threading.Event()
    threading.Thread(target=_wait_for_dismissal, args=[dismissed], daemon=True).start()

    scratch = order.work_folder / "scratch"
    table, bundle = scratch / "windows.csv", order.work_folder / "bundle"
    task, config = scratch / TASK_FILE, scratch / CONFIG_FILE
    commands = (
        # Bare names, since Windows allows a command only 32,767 characters.
        [
            "import",
            *(path.name for path in order.recordings),
            f"--config={config}",
            f"--out={table}",
        ],
        ["train", str(table), f"--task={task}", f"--out={bundle}", *order.options],
    )
    try:
        scratch.mkdir()
        for name, text in order.files.items():
            (scratch / name).write_text(text, encoding="utf-8")
        for command in commands:
            if code := _run(command, order, scratch, dismissed):
                return code
    except KeyboardInterrupt:
        return 1
    finally:
        shutil.rmtree(scratch, ignore_errors=True)
    return 0


def _wait_for_dismissal(dismissed: threading.Event) -> None:
    os.read(sys.stdin.fileno(), 1)
    dismissed.set()


def _run(command: Sequence[str], order: Order, scratch: Path, dismissed: threading.Event) -> int:
    settings = {PROGRESS_VARIABLE: "json", "JOBLIB_TEMP_FOLDER": str(scratch), "PYTHONUTF8": "1"}
    child = subprocess.Popen(
        [sys.executable, "-P", "-m", "cohelm_service", *command, "--json"],
        stdin=subprocess.DEVNULL,
        cwd=order.recordings[0].parent,
        env=os.environ | settings,
    )
    # Workers are noted while their parent lives: if it crashes, nothing leads to them any more.
    family: set[psutil.Process] = set()
    try:
        while (code := child.poll()) is None:
            family.update(psutil.Process().children(recursive=True))
            if dismissed.wait(_WATCH_EVERY_S):
                return 1
            if not all(path.exists() for path in order.recordings):
                print("cohelm: A recording was erased meanwhile. Train again.", file=sys.stderr)
                return 1
        return code
    finally:
        _end(family.union(psutil.Process().children(recursive=True)))


def _end(processes: set[psutil.Process]) -> None:
    for stop in (psutil.Process.terminate, psutil.Process.kill):
        for process in processes:
            with suppress(psutil.NoSuchProcess):
                stop(process)
        processes = set(psutil.wait_procs(processes, _GRACE_S)[1])


if __name__ == "__main__":
    sys.exit(main())
