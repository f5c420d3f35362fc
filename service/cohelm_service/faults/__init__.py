"""Faults on purpose, so that an operator meets them first in the demo."""
