"""A clip's rate, length and travel."""
