"""Candidate policies, scored under model uncertainty."""
