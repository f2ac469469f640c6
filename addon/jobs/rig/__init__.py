"""Building, setting up, describing and removing game rigs."""
