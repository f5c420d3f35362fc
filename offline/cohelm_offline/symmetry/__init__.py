"""More from a small batch: test an alleged symmetry of the dynamics, and add its images.

The method is chapter 4 of Angelotti 2023. Only `Density` and `control` need the `flows` extra.
"""

from cohelm_offline.symmetry.augmenting import augment, write_transitions
from cohelm_offline.symmetry.discrete import Verdict, assess
from cohelm_offline.symmetry.flow import Density
from cohelm_offline.symmetry.grids import Grid
from cohelm_offline.symmetry.mappings import Mapping, read_transformation
from cohelm_offline.symmetry.samples import Samples
from cohelm_offline.symmetry.windows import batch_of_windows

__all__ = [
    "Density",
    "Grid",
    "Mapping",
    "Samples",
    "Verdict",
    "assess",
    "augment",
    "batch_of_windows",
    "read_transformation",
    "write_transitions",
]
