from .cassandra import read_pomdp as read_pomdp
from .cassandra_writer import write_pomdp as write_pomdp
from .policy_files import read_policy as read_policy
from .policy_files import write_policy as write_policy
from .solution import Solution as Solution
from .solver import solve as solve
