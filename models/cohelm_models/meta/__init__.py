"""When to ask a person, and what to make of the answer (Wu 2017, section 8)."""
