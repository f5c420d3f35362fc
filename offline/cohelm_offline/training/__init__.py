"""From a window table to a model of the team."""
