from .link.client import GameClient as GameClient
from .streams.lsl import local_clock_s as local_clock_s
from .streams.outlet import Outlet as Outlet
