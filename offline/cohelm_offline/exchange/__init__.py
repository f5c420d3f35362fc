"""Bundles in the terms of other POMDP tools, and their policies in ours."""
