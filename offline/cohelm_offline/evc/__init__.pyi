from .batch import Batch as Batch
from .batch import Steps as Steps
from .environments import environment as environment
from .selection import Selection as Selection
from .selection import select as select
from .settings import Settings as Settings
from .transition_files import read_transitions as read_transitions
