"""The only door to liblsl, which is confined to this machine before anything passes through.

liblsl reads its configuration once, on first use, and falls back to multicast without a word if
the text has any fault. So the text is generated, and no other module may import pylsl.
"""

import os
import re
from functools import cache
from typing import Any

from cohelm_models.errors import CohelmError

SESSION_VARIABLE = "COHELM_LSL_SESSION"
"""Set by the demo and by tests, to keep their streams apart from real devices."""


def loopback_configuration(session_id: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9_-]{1,64}", session_id):
        raise CohelmError(
            f"{SESSION_VARIABLE} is {session_id!r}. Use up to 64 letters, digits, - and _."
        )
    here = "127.0.0.1"
    sections = {
        "ports": {"IPv6": "disable"},
        "multicast": {
            "ResolveScope": "machine",
            "ListenAddress": here,
            "MachineAddresses": f"{{{here}}}",
            "Interfaces": f"{{{here}}}",
        },
        "lab": {"KnownPeers": f"{{{here}}}", "SessionID": session_id},
        "log": {"level": "-2"},
        # Round trips this short hold only on loopback.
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
    configuration = loopback_configuration(os.environ.get(SESSION_VARIABLE, "default"))
    try:
        import pylsl

        pylsl.set_config_content(configuration)
    except RuntimeError as error:
        raise CohelmError(f"liblsl 1.17.7 or later could not be loaded: {error}") from None
    return pylsl


def local_clock_s() -> float:
    """The clock that LSL stamps this machine's samples with."""
    return float(lsl().local_clock())
