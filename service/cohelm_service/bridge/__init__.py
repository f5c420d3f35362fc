"""The link to the original Firefighter game, which speaks plain TCP."""
