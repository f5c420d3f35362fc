"""A bundle's report: one page for whoever decides whether to put it in front of people."""
