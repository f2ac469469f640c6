"""Building the game rig and its meshes, and what it keeps besides clips."""
