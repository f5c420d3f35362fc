from .domain import Domain as Domain
from .experiment import compare as compare
from .planner import Uct as Uct
from .process import Process as Process
from .process import Simulation as Simulation
