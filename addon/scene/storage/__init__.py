"""Versioned records in custom properties, and their migrations."""
