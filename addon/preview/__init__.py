"""Playing a graph in the scene."""
