"""Settings that people write in TOML files, checked once as they are read."""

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
        try:
            return cls.model_validate(tomllib.loads(read_text(path, limit_mb=1)))
        except tomllib.TOMLDecodeError as error:
            raise CohelmError(f"{path} is not valid TOML: {error}") from None
        except ValidationError as error:
            raise CohelmError(f"{path}: {describe_faults(error)}") from None
