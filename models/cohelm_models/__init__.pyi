from .bundle import Bundle as Bundle
from .bundle import load_bundle as load_bundle
from .decision.controller import Controller as Controller
from .errors import CohelmError as CohelmError
from .task import Task as Task
from .task import firefighter_task as firefighter_task
from .window_files import read_windows as read_windows
from .windows import WindowTable as WindowTable
