"""Checks of what is installed. A broken part may fail in any way, so each is imported late."""

import platform
import sys
from collections.abc import Iterator
from importlib import import_module
from importlib.metadata import requires, version
from importlib.util import find_spec

from packaging.requirements import Requirement

from cohelm_models.errors import CohelmError
from cohelm_service.doctor.findings import REINSTALL, Finding
from cohelm_service.streams.lsl import SESSION_VARIABLE, known_peers, lsl, session

_WITH_MACHINE_CODE = ("numpy", "scipy.signal", "pandas", "numba", "sleepecg", "zmq", "hmmlearn.hmm")
_EXTRAS = {"cluster": "distributed", "flows": "zuko", "pomdp-py": "pomdp_py"}


def packages() -> Finding:
    wanted = (Requirement(line) for line in requires("cohelm") or () if ";" not in line)
    try:
        for each in wanted:
            if not each.specifier.contains(found := version(each.name), prereleases=True):
                detail = f"{each.name} is {found}, and cohelm needs {each.specifier}."
                return Finding("python", "fault", detail, REINSTALL)
        for module in _WITH_MACHINE_CODE:
            import_module(module)
    except Exception as error:
        return Finding("python", "fault", f"A package cannot be loaded: {error}", REINSTALL)
    detail = f"cohelm {version('cohelm')} on Python {platform.python_version()}, in {sys.prefix}."
    return Finding("python", "ok", detail)


def liblsl() -> Finding:
    try:
        release = lsl().library_version()
    except CohelmError as error:
        if SESSION_VARIABLE in str(error):
            return Finding("liblsl", "fault", str(error), f"Unset {SESSION_VARIABLE}.")
        fix = (
            "Unset PYLSL_LIB and run `pip install --force-reinstall pylsl`. If its wheel for this "
            "system has no liblsl, install one (`conda install -c conda-forge liblsl`) and name "
            "the file in PYLSL_LIB."
        )
        return Finding("liblsl", "fault", str(error).partition(" Run `")[0], fix)
    detail = (
        f"liblsl {release // 100}.{release % 100} looks for streams on {', '.join(known_peers())} "
        f"by unicast, in the session {session()}. It reads no lsl_api.cfg."
    )
    if session() != "default":
        fix = f"Unset {SESSION_VARIABLE}, or real devices will not be found."
        return Finding("liblsl", "note", detail, fix)
    return Finding("liblsl", "ok", detail)


def kernels() -> Finding:
    import numba
    import numpy as np

    from cohelm_models.signals.medians import median

    if numba.config.DISABLE_JIT:
        detail = "Compilation is off, so decisions would come far too late."
        return Finding("kernels", "fault", detail, "Unset NUMBA_DISABLE_JIT.")
    cache = median.stats.cache_path  # type: ignore[attr-defined]
    try:
        median(np.zeros(1))
    except Exception as error:
        detail = f"A kernel does not compile or load: {error!r}"
        return Finding("kernels", "fault", detail, f"Delete the folder {cache}.")
    if cache is None:
        detail = "No folder can keep compiled kernels, so every run compiles for a minute or more."
        return Finding("kernels", "fault", detail, "Set NUMBA_CACHE_DIR to a folder of your own.")
    return Finding("kernels", "ok", f"They compile, and are kept in folders such as {cache}.")


def bundles() -> Finding:
    from cohelm_models.bundle import load_bundle

    try:
        for name in ("demo", "thesis"):
            load_bundle(name)
    except (CohelmError, OSError) as error:
        return Finding("bundles", "fault", str(error), REINSTALL)
    return Finding("bundles", "ok", "The built-in demo and thesis load.")


def extras() -> Iterator[Finding]:
    for extra, module in _EXTRAS.items():
        if find_spec(module):
            yield Finding(extra, "ok", "This extra is installed.")
        else:
            fix = f'If you want it, run in cohelm\'s checkout: pip install ".[{extra}]"'
            yield Finding(extra, "note", "This extra is not installed.", fix)
