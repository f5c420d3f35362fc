"""Recordings and the game's record files, read into windows."""
