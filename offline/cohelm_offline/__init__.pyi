from .importing.sources import import_windows as import_windows
from .replaying import replay as replay
from .selection.evaluation import evaluate as evaluate
from .selection.measure import Measure as Measure
from .simulating import simulate as simulate
from .solving.solver import solve as solve
from .training.options import Options as Options
from .training.recipes import train as train
