"""What `analyze` and `export` leave behind them, so that a withdrawal can follow."""

from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal

from pydantic import AwareDatetime, BaseModel, ValidationError

from cohelm_models.study.log import DERIVED_MARK

OUTSIDE_FILE = "outside-outputs.jsonl"


class _Inventory(BaseModel):
    format: Literal[1] = 1
    files: list[str]


class OutsideOutput(BaseModel):
    format: Literal[1] = 1
    at: AwareDatetime
    folder: str


def take_inventory(output: Path) -> None:
    files = sorted(path.relative_to(output).as_posix() for path in _files_in(output))
    (output / DERIVED_MARK).write_text(_Inventory(files=files).model_dump_json(), encoding="utf-8")


def files_made(output: Path) -> list[Path]:
    """Those that cohelm wrote, and not those put there since. A draft has no others."""
    try:
        made = set(_Inventory.model_validate_json((output / DERIVED_MARK).read_bytes()).files)
    except ValidationError:
        return _files_in(output)
    return [path for path in _files_in(output) if path.relative_to(output).as_posix() in made]


def note_if_outside(output: Path, data_folder: Path) -> None:
    if output.is_relative_to(data_folder.resolve()):
        return
    line = OutsideOutput(at=datetime.now(UTC), folder=str(output)).model_dump_json()
    # Nobody can be withdrawn from an archive that cannot be written.
    with suppress(OSError), (data_folder / OUTSIDE_FILE).open("a", encoding="utf-8") as file:
        file.write(f"{line}\n")


def outside_outputs(data_folder: Path) -> list[OutsideOutput]:
    path, found = data_folder / OUTSIDE_FILE, []
    for line in path.read_bytes().splitlines() if path.exists() else ():
        with suppress(ValidationError):  # A crash may have cut one short.
            found.append(OutsideOutput.model_validate_json(line))
    return found


def _files_in(output: Path) -> list[Path]:
    return [path for path in output.rglob("*") if path.is_file() and path.name != DERIVED_MARK]
