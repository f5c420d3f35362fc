"""What a participant reads, in each of a study's languages."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Annotated, TypeAlias

from pydantic import Field

Name: TypeAlias = Annotated[str, Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9_-]{0,39}$")]
Text: TypeAlias = str | dict[str, str]
"""By language, or the same in all."""


def in_language(text: Text, language: str) -> str:
    return text if isinstance(text, str) else text[language]


def check_translated(what: str, texts: Iterable[Text], languages: Sequence[str]) -> None:
    for text in texts:
        if isinstance(text, dict) and (absent := [name for name in languages if name not in text]):
            raise ValueError(f"{what} has no wording in {absent[0]!r}")


def check_distinct(what: str, names: Sequence[str]) -> None:
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise ValueError(f"two {what} are named {repeated[0]!r}")
