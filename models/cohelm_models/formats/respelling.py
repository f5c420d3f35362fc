"""A TOML document as a person typed it, put in the spelling that its model declares."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from types import UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from pydantic import BaseModel

_ESCAPED = re.compile(r"[\b\t\n\f\r]")
_ENDS_AS_A_FILE = re.compile(r"\.(py|toml)(:\w+)?\Z")


@dataclass(frozen=True)
class Usually:
    """Annotates a text that may be anything, but has some words of cohelm's own."""

    words: Callable[[], Iterable[str]]


def respelt(value: Any, annotation: Any) -> Any:
    """Keys and fixed words may be in any case. Names that the user chose are left alone."""
    forms = list(_forms_of(annotation))
    origins = {get_origin(form) or form: get_args(form) for form in forms if not _is_marker(form)}
    if isinstance(value, dict):
        return _table(value, origins)
    if tuple in origins and (isinstance(value, list) or str not in origins):
        items = value if isinstance(value, list) else [value]
        return [respelt(item, origins[tuple][0]) for item in items]
    if type(value) is int and str in origins and not origins.keys() & {int, float}:
        return str(value)
    if isinstance(value, bool) and origins.keys() & {int, float} and bool not in origins:
        return str(value).lower()  # Refused as no number, where pydantic would take it for 1.
    if not isinstance(value, str):
        return value
    if _ESCAPED.search(value) and (Path in origins or _ENDS_AS_A_FILE.search(value)):
        raise ValueError(
            f"TOML read a backslash in {value!r} as an escape. Put the path in 'single quotes'"
        )
    return _closest(value, (word for form in forms for word in _words_of(form)))


def _table(table: dict[str, Any], origins: dict[Any, tuple[Any, ...]]) -> dict[str, Any]:
    models = [each for each in origins if isinstance(each, type) and issubclass(each, BaseModel)]
    if models:
        fields = models[0].model_fields.items()
        known = {field.alias or name: field.rebuild_annotation() for name, field in fields}
        keys = {key: _closest(key, known) for key in table}
        annotations = {key: known.get(keys[key]) for key in table}
    elif dict in origins:
        keys = {key: respelt(key, origins[dict][0]) for key in table}
        annotations = dict.fromkeys(table, origins[dict][1])
    else:
        return table
    typed_as: dict[str, str] = {}
    for typed, key in keys.items():
        if (first := typed_as.setdefault(key, typed)) != typed:
            raise ValueError(f"{first} and {typed} are the same key. Delete one")
    return {key: respelt(table[typed], annotations[typed]) for typed, key in keys.items()}


def _forms_of(annotation: Any) -> Iterator[Any]:
    """The members of a union, and what they are annotated with."""
    if get_origin(annotation) in (Union, UnionType, Annotated):
        for part in get_args(annotation):
            yield from _forms_of(part)
    else:
        yield annotation


def _is_marker(form: Any) -> bool:
    return not (isinstance(form, type) or get_origin(form))


def _words_of(form: Any) -> Iterable[str]:
    if isinstance(form, Usually):
        return form.words()
    choices = get_args(form) if get_origin(form) is Literal else ()
    return [choice for choice in choices if isinstance(choice, str)]


def _closest(typed: str, words: Iterable[str]) -> str:
    return next((word for word in words if _bare(word) == _bare(typed)), typed)


def _bare(word: str) -> str:
    return re.sub(r"[\s_-]", "", word).casefold()
