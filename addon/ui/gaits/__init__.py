"""The Gaits panel."""
