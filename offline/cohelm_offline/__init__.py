"""Recordings in, bundles and reports out."""
