"""`features`."""


def features() -> None:
    """Show what a recording yields."""
