"""The default recipe: graded evidence, gauges, and a plan that must win on other people."""
