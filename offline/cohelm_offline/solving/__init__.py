"""Policies for a POMDP, with bounds on their value."""
