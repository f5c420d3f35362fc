"""A study as data: its file, forms and schedule, its log, and the state that the log adds up to."""
