"""The report's sections, with the figures and wording that they share."""
