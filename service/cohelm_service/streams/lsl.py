"""The only door to liblsl, which is confined to this machine and its named peers before any use.

liblsl reads its configuration once, on first use, and falls back to multicast without a word if
the text has any fault. So the text is generated, and no other module may import pylsl.
"""

import os
import re
from collections.abc import Iterable
from functools import cache
from typing import Any

from cohelm_models.errors import CohelmError
from cohelm_service.addresses import LOOPBACK, one_machine

SESSION_VARIABLE = "COHELM_LSL_SESSION"
"""Set by the demo and by tests, to keep their streams apart from real devices."""

_peers: list[str] = []


def look_on(peers: Iterable[str]) -> None:
    """Also look for streams on these machines, by unicast. Call it before any other use of LSL.

    Only a reader needs this: an outlet answers whoever asks it directly.
    """
    addresses = sorted(set(map(one_machine, peers)) - {LOOPBACK})
    if addresses != _peers and lsl.cache_info().currsize:
        raise CohelmError("LSL's peers cannot change once it is in use. Start cohelm again.")
    _peers[:] = addresses


def known_peers() -> list[str]:
    return [LOOPBACK, *_peers]


def session() -> str:
    return os.environ.get(SESSION_VARIABLE, "default")


def configuration(session_id: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9_-]{1,64}", session_id):
        raise CohelmError(
            f"{SESSION_VARIABLE} is {session_id!r}. Use up to 64 letters, digits, - and _."
        )
    sections = {
        "ports": {"IPv6": "disable"},
        "multicast": {
            "ResolveScope": "machine",
            "ListenAddress": LOOPBACK,
            "MachineAddresses": f"{{{LOOPBACK}}}",
            "Interfaces": f"{{{LOOPBACK}}}",
        },
        "lab": {"KnownPeers": f"{{{', '.join(known_peers())}}}", "SessionID": session_id},
        # Fatal errors only: liblsl calls every stream's normal end an error.
        "log": {"level": "-3"},
        # Round trips this short hold on loopback and within a room.
        "tuning": {
            "MulticastMinRTT": "0.02",
            "UnicastMinRTT": "0.2",
            "MulticastMaxRTT": "0.2",
            "UnicastMaxRTT": "0.2",
        },
    }
    return "".join(
        f"[{section}]\n" + "".join(f"{key} = {value}\n" for key, value in entries.items())
        for section, entries in sections.items()
    )


@cache
def lsl() -> Any:
    """The pylsl module, configured."""
    text = configuration(session())
    try:
        import pylsl

        pylsl.set_config_content(text)
    except (RuntimeError, OSError, AttributeError) as error:
        raise CohelmError(
            f"liblsl 1.17.7 or later could not be loaded: {str(error).splitlines()[0]} Run "
            "`cohelm doctor` for the way out."
        ) from None
    return pylsl


def local_clock_s() -> float:
    """The clock that LSL stamps this machine's samples with."""
    return float(lsl().local_clock())
