"""Bundles in the terms of other POMDP tools, and their policies in ours."""

POMCP = "pomcp"
"""The name under which pomdp-py's planner is evaluated beside a bundle's candidates."""
