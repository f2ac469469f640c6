"""The arithmetic of playing a game clip on the controls of the animator's rig."""
