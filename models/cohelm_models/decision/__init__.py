"""From the features of a window to an action."""
