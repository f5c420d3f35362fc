"""The original game's message: 16 fields, on its TCP link and in its record files alike."""

import re

from cohelm_models.errors import CohelmError

_FIELD = re.compile(r"'[^']*'|[^,\s]+")
_FIELD_COUNT = 16
_FIELD_COUNT_BEFORE_2018 = 14
_TEXT_POSITIONS = (2, 6, 11, 12, 13, 14, 15)
_EMPTY_LIST = "'-1'"


def split_fields(message: str) -> tuple[list[float], list[str]]:
    """The samples that a message puts on the game's two streams: 9 numbers and 7 quoted lists."""
    fields = _FIELD.findall(message)
    if len(fields) not in (_FIELD_COUNT, _FIELD_COUNT_BEFORE_2018):
        raise CohelmError(
            f"{len(fields)} fields, where the game writes {_FIELD_COUNT} "
            f"(or {_FIELD_COUNT_BEFORE_2018} in old files): {message[:60]!r}"
        )
    fields += [_EMPTY_LIST] * (_FIELD_COUNT - len(fields))
    numbers, texts = [], []
    for position, field in enumerate(fields):
        if position in _TEXT_POSITIONS:
            if not re.fullmatch("'.*'", field):
                raise CohelmError(f"field {position + 1} is {field[:40]!r}, not a quoted list.")
            texts.append(field)
            continue
        try:
            numbers.append(float(field))
        except ValueError:
            raise CohelmError(f"field {position + 1} is {field[:40]!r}, not a number.") from None
    return numbers, texts
