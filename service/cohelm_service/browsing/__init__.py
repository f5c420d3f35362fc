"""Looking back over stored missions."""
