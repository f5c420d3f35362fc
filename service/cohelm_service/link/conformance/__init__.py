"""Checking that a game keeps the rules of docs/game-link.md."""
