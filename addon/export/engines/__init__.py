"""What is particular to each engine: its preset, its import script and its import settings."""
