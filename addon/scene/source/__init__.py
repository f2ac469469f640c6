"""Reading the animator's own rig, skin and actions, and noticing when they change."""
