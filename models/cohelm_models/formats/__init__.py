"""The kinds of file that users bring and take away: CSV tables, TOML settings and XDF."""
