"""Spreading work over cores or a cluster."""
