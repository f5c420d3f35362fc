"""Lines that are not cohelm's. None is run, but what each names must be in the repository."""

import json
import re
import tomllib
from importlib.util import find_spec

from tests.docs.pages import ROOT

_PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
_EXTRAS = _PROJECT["optional-dependencies"]
_NODE_GAME = ROOT / "docs/examples/node-game"


def _is_target(name):
    return f"\n{name}:" in (ROOT / "Makefile").read_text(encoding="utf-8")


def _are_extras(names):
    return set(filter(None, (names or "").split(","))) <= set(_EXTRAS)


def _are_in_extras(packages):
    declared = {re.match(r"[\w-]+", each)[0] for extra in _EXTRAS.values() for each in extra}
    return set(packages.split()) <= declared


def _has_dependencies(_):
    return json.loads((_NODE_GAME / "package.json").read_text(encoding="utf-8"))["dependencies"]


_RULES = {
    r"make (\w+)(?: ARGS=.*)?": _is_target,
    r"pip install (?:-e )?\.(?:\[([\w,-]+)\])?": _are_extras,
    r"pip install ([a-z][\w -]*)": _are_in_extras,
    r"(pytest|dask)(?: .*)?": _are_in_extras,
    r"python -m ([\w.]+)(?: .*)?": find_spec,
    r"source \.venv/bin/(activate)": lambda _: find_spec("venv"),
    r"cd (\S+)": lambda folder: (ROOT / folder).is_dir(),
    r"npm (install)": _has_dependencies,
    r"node (\S+)": lambda script: (_NODE_GAME / script).is_file(),
    r"docker compose -f (\S+) .*": lambda file: (ROOT / file).is_file(),
    # The path is held to the schema with every other that the manual names.
    r"curl .* http://127\.0\.0\.1:8577(/\S+)": lambda path: path.startswith("/api/"),
}


def check(words):
    line = " ".join(words)
    for pattern, holds in _RULES.items():
        if found := re.fullmatch(pattern, line):
            assert holds(found[1]), f"{found[1]} is not in the repository"
            return
    raise AssertionError(f"no rule covers the line {line!r}")
