"""The live loop: baselines, missions and what they leave on disk."""
