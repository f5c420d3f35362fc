"""Opening and writing the text files of models and policies."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from cohelm_models.arrays import Floats
from cohelm_models.errors import CohelmError
from cohelm_models.formats.files import read_text, replacing
from cohelm_offline.solving.tokens import Tokens

LIMIT_MB = 200


@contextmanager
def attempt(verb: str, path: Path) -> Iterator[None]:
    """Put a failure of the file system in the user's terms."""
    try:
        yield
    except OSError as error:
        raise CohelmError(f"Cannot {verb} {path}: {error.strerror}.") from None


def read_tokens(path: Path) -> Tokens:
    with attempt("read", path):
        return Tokens(read_text(path, LIMIT_MB), str(path))


def write_lines(lines: Iterable[str], path: Path) -> None:
    """Write the whole file or nothing, with the line ends that other solvers expect."""
    with (
        attempt("write", path),
        replacing(path) as draft,
        draft.open("w", encoding="ascii", newline="\n") as file,
    ):
        file.writelines(f"{line}\n" for line in lines)


def spell(values: Floats) -> str:
    """The shortest digits that give each value back exactly."""
    return " ".join(map(repr, values.tolist()))
