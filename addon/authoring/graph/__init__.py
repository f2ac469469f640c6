"""Choosing an animal's clips, wiring them into a graph, and describing its nodes to an editor."""
