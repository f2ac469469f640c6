"""A game rig's clips as actions, with the animator's edits to them."""
