"""Ragdolls, and the clips of an animal that falls."""
