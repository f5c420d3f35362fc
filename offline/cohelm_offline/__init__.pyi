from .importing.sources import import_windows as import_windows
from .replaying import replay as replay
from .selection.evaluation import evaluate as evaluate
from .simulating import simulate as simulate
from .solving.solver import solve as solve
from .training.thesis import train as train
