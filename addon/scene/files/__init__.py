"""Opening models and species, and writing outputs safely."""
