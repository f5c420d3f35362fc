"""What the last seconds of each stream say about the set-up."""
