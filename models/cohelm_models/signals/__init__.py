"""From raw samples to the features of a window."""
