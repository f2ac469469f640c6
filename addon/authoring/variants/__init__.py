"""Clips that are made from other clips."""
