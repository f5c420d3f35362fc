"""Settings that people write in TOML files, checked once as they are read."""

import re
import tomllib
from pathlib import Path
from typing import Self

from pydantic import BaseModel, ConfigDict, ValidationError

from cohelm_models.errors import CohelmError, describe_faults
from cohelm_models.files import read_text


class Declaration(BaseModel):
    """Frozen, and strict about names, so that a misspelt key is never silently ignored."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    @classmethod
    def read(cls, path: Path) -> Self:
        text = read_text(path, limit_mb=1)
        try:
            return cls.model_validate(tomllib.loads(text))
        except tomllib.TOMLDecodeError as error:
            # Quoting the line shows up what an editor hides, such as a no-break space.
            place = re.search(r"at line (\d+)", str(error))
            line = text.split("\n")[int(place[1]) - 1 if place else -1]
            raise CohelmError(f"{path} is not valid TOML: {error}: {line[:80]!a}") from None
        except ValidationError as error:
            raise CohelmError(f"{path}: {describe_faults(error)}") from None
