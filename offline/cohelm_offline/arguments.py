"""The short forms that the Python functions accept."""

from pathlib import Path

from cohelm_models.bundle import Bundle, load_bundle


def as_bundle(bundle: Bundle | Path | str) -> Bundle:
    """A bundle itself, a built-in one's name or a folder."""
    return bundle if isinstance(bundle, Bundle) else load_bundle(bundle)
