"""Framing and following the animal."""
