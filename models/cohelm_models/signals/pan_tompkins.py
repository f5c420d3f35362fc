"""The two compiled stages of sleepecg's beat detector, without the rest of that package.

Its public `detect_heartbeats` spends 0.4 ms a call on setting up a filter, and its import takes a
second. A test holds these stages to that function's results.
"""

from importlib.machinery import PathFinder
from importlib.util import find_spec, module_from_spec
from types import ModuleType


def _load_alone(package: str, name: str) -> ModuleType:
    parent = find_spec(package)
    spec = parent and PathFinder.find_spec(f"{package}.{name}", parent.submodule_search_locations)
    if not (spec and spec.loader):
        raise ModuleNotFoundError(f"No module named '{package}.{name}'")
    module = module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


_detection = _load_alone("sleepecg", "_heartbeat_detection")
squared_moving_integration = _detection._squared_moving_integration
thresholding = _detection._thresholding
