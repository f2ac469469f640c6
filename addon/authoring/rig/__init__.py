"""From the animator's rig to the game skeleton: what is read of it, how it is laid out, and what is fitted to it."""
