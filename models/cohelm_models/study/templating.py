"""The built-in study files."""

import json
import re
from pathlib import Path

from cohelm_models.errors import CohelmError
from cohelm_models.study.definition import Study

_FOLDER = Path(__file__).with_name("templates")


def templates() -> dict[str, str]:
    """What each is for, by name. The thesis's comes first."""
    paths = sorted(_FOLDER.glob("*.toml"), reverse=True)
    return {path.stem: _read(path).partition("\n")[0].removeprefix("# ") for path in paths}


def template_text(
    name: str, longest_s: float | None = None, **settings: str | int | bool | None
) -> str:
    """A study file, with these top-level keys set and no step longer than `longest_s`."""
    if name not in templates():
        raise CohelmError(f"No template is named {name!r}. Choose from {', '.join(templates())}.")
    text = re.sub(
        r"^@(\w+)$",
        lambda part: _read(_FOLDER / "parts" / f"{part[1]}.toml").strip(),
        _read(_FOLDER / f"{name}.toml"),
        flags=re.MULTILINE,
    )
    if longest_s:
        text = re.sub(r"(?<=duration_s = )\d+", lambda s: f"{min(int(s[0]), longest_s):g}", text)
    for key, value in settings.items():
        if value is not None:
            before, _, after = re.split(rf"^(# )?{key} = .*$", text, maxsplit=1, flags=re.MULTILINE)
            text = f"{before}{key} = {json.dumps(value, ensure_ascii=False)}{after}"
    return text


def study_from(text: str) -> Study:
    return Study.from_toml(text)


def _read(path: Path) -> str:
    return path.read_text(encoding="utf-8")
