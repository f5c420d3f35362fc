"""Games to control: the simulated one, and a recording played again."""
