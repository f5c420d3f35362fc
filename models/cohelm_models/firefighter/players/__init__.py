"""Simulated players: who they are, how they play, and what sensors would record of them."""
