"""The Firefighter Robot game: its rules, its autonomous robot and simulated players."""
