"""Settings that people write in TOML files, checked once as they are read."""

import hashlib
import re
import tomllib
from collections.abc import Container
from pathlib import Path
from typing import Self

from pydantic import BaseModel, ConfigDict, ValidationError

from cohelm_models.errors import CohelmError, describe_faults
from cohelm_models.formats.files import read_text
from cohelm_models.formats.respelling import respelt

MAX_TOML_MB = 1

_SLIPS = {
    r"[\u2018-\u201f\u00ab\u00bb]": "Type straight quotes in place of curly ones",
    r"[\u00a0\u202f\u200b\ufeff]": "Delete the no-break or invisible space",
    r'"[^"]*\\': "Put a path with backslashes in 'single quotes'",
    r"=\s*(True|False|TRUE|FALSE)\b": "Write true and false in lower case",
    r"=\s*-?\d+,\d": "Write numbers with a decimal point, and no comma",
    r"=\s*-?\.\d": "Write a 0 before the decimal point",
    r"^[^=]*=\s*(?!true|false)[^\W\d]": "Put text in quotes",
}
"""What a line that TOML refuses most likely suffers from."""


class Declaration(BaseModel):
    """Frozen, and strict about names, so that a misspelt key is never silently ignored."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    @classmethod
    def read(cls, path: Path) -> Self:
        text = read_text(path, MAX_TOML_MB)
        try:
            return cls.from_toml(text)
        except CohelmError as error:
            raise CohelmError(f"{path}: {error}") from None

    @classmethod
    def from_toml(cls, text: str) -> Self:
        try:
            return cls.model_validate(respelt(tomllib.loads(text), cls))
        except tomllib.TOMLDecodeError as error:
            raise CohelmError(_describe_syntax(error, text)) from None
        except ValidationError as error:
            raise CohelmError(describe_faults(error) + _advice(error, cls.model_fields)) from None
        except RecursionError:
            raise CohelmError("not valid TOML: its brackets are nested too deeply") from None
        except ValueError as error:
            raise CohelmError(str(error)) from None

    def digest(self, *left_out: str) -> str:
        """SHA-256, without the defaults: it stays the same when a later cohelm adds a key."""
        content = self.model_dump_json(exclude=set(left_out), exclude_defaults=True)
        return hashlib.sha256(content.encode()).hexdigest()


def _advice(error: ValidationError, top_keys: Container[str]) -> str:
    for fault in error.errors():
        # TOML gives a line at the end of a file to the last table, whatever blank lines precede it.
        if fault["type"] == "extra_forbidden" and (key := fault["loc"][-1]) in top_keys:
            return f". If {key} is meant for the whole file, move it above the first [table]."
        if fault["type"] == "literal_error" and str(fault["input"]) == fault["ctx"]["expected"]:
            return ". Take its quotes away."
    return ""


def _describe_syntax(error: tomllib.TOMLDecodeError, text: str) -> str:
    place = re.search(r"at line (\d+)", str(error))
    line = text.split("\n")[int(place[1]) - 1 if place else -1][:200]
    advice = next((f". {fix}." for slip, fix in _SLIPS.items() if re.search(slip, line)), "")
    # Quoting the line shows up what an editor hides, such as a no-break space.
    return f"not valid TOML: {error}: {line[:80]!a}{advice}"
