"""Running a Python file that a user names, and saying where it failed."""

import runpy
import sys
import traceback
from pathlib import Path
from typing import Any

from cohelm_models.errors import CohelmError


def load_named(source: str, default: str) -> Any:
    """Run `file.py` or `file.py:name`, and give what it defines under that name."""
    file, _, name = source.rpartition(":")
    if not (file and name.isidentifier()):
        file, name = source, default
    path = Path(file)
    if path.suffix.lower() != ".py" or not path.is_file():
        raise CohelmError(f"There is no Python file at {path}.")
    sys.path.insert(0, str(path.resolve().parent))  # It may import its neighbours, now or later.
    try:
        defined = runpy.run_path(file)
    except CohelmError:
        raise
    except (Exception, SystemExit) as error:  # A script's own exit must not pass for a result.
        raise CohelmError(f"{path} failed: {describe_failure(error)}") from error
    if name not in defined:
        raise CohelmError(f"{path} defines no `{name}`. Add it.")
    return defined[name]


def describe_failure(error: BaseException) -> str:
    """What went wrong in a user's code, and where."""
    called = traceback.extract_tb(error.__traceback__)[1:]
    frames = [frame for frame in called if "runpy" not in frame.filename]
    own = [frame for frame in frames if frame.filename == frames[0].filename]
    place = f" ({Path(own[-1].filename).name}, line {own[-1].lineno})" if own else ""
    return f"{type(error).__name__}: {error}{place}."
