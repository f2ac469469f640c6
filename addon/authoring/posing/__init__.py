"""Posing a body and planting its feet, for every maker of clips."""
