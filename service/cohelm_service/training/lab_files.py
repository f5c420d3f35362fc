"""The daemon's task and meters as files, for the commands that training runs."""

import inspect
import json
from pathlib import Path
from typing import Any

from cohelm_models.signals.registry import find_meter
from cohelm_models.task import Task

TASK_FILE, CONFIG_FILE = "task.toml", "lab.toml"
_LOADED_FROM_FILE = "cohelm_meter_"
"""How the module of such a meter is named. An installed one is found by any process."""


def lab_files(task: Task) -> dict[str, str]:
    """The text of each, by its name."""
    kinds = dict.fromkeys(find_meter(task, sensor) for sensor in task.meters)
    meters = [
        f"{Path(inspect.getfile(kind)).resolve()}:{kind.__name__}"
        for kind in kinds
        if kind.__module__.startswith(_LOADED_FROM_FILE)
    ]
    return {
        TASK_FILE: _as_toml(task.model_dump(mode="json", exclude_defaults=True)),
        CONFIG_FILE: _as_toml({"task": TASK_FILE, "meters": meters}),
    }


def _as_toml(table: dict[str, Any]) -> str:
    """Plain data as TOML, with everything below the top level written inline."""

    def inline(value: object) -> str:
        if isinstance(value, dict):
            return f"{{{', '.join(pairs(value))}}}"
        if isinstance(value, list):
            return f"[{', '.join(map(inline, value))}]"
        return json.dumps(value, ensure_ascii=False)

    def pairs(entries: dict[str, Any]) -> list[str]:
        return [f"{inline(key)} = {inline(value)}" for key, value in entries.items()]

    return "\n".join(pairs(table))
