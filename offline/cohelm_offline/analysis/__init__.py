"""A study's statistics and figures, as in section 6.3.2 of Angelotti 2023."""
