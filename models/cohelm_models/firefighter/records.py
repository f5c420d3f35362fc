"""Mutable state that compiled code, Python and the type checker all read by field name."""

from functools import cache
from typing import Annotated, Any, TypeAlias, TypeVar, cast, get_args, get_origin, get_type_hints

import numpy as np
from numpy.typing import NDArray

Records: TypeAlias = NDArray[Any]
"""An array whose elements are records."""


class Record:
    """Declares a NumPy record: annotate its fields in a subclass, then call `blank`.

    A field is a number, a flag, another record, or `Annotated[array type, element type, length]`.
    """


_Record = TypeVar("_Record", bound=Record)


@cache
def layout(declaration: type) -> np.dtype[Any]:
    hints = get_type_hints(declaration, include_extras=True)
    fields = [(name, _field_layout(hint)) for name, hint in hints.items()]
    return np.dtype((np.record, np.dtype(fields, align=True)))


def blank(declaration: type[_Record]) -> _Record:
    """A record of zeros. Kernels receive it by reference and change it in place."""
    return cast(_Record, np.zeros(1, layout(cast(type, declaration)))[0])


def _field_layout(hint: Any) -> np.dtype[Any]:
    if get_origin(hint) is Annotated:
        _, element, length = get_args(hint)
        return np.dtype((element, length))
    return layout(hint) if issubclass(hint, Record) else np.dtype(hint)
