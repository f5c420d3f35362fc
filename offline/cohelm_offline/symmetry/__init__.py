"""More from a small batch: test an alleged symmetry of the dynamics, and add its images.

The method is chapter 4 of Angelotti 2023. Only `Density` and `control` need the `flows` extra.
"""

import lazy_loader

# The names are listed in __init__.pyi, and imported on first use.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
