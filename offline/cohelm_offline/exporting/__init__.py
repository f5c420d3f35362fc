"""A study as tidy tables and as a BIDS dataset, for the lab or for sharing."""
