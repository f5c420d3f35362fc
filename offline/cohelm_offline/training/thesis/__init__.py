"""The recipe of Angelotti 2023, and the bundle made of its published tables."""
