"""Everything with a socket or a clock: the daemon, its API and console, and the game."""
