"""Choosing a game rig's gaits, and giving it a graph."""
