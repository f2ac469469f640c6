"""A game rig's animation graph, and the clips that it plays."""
