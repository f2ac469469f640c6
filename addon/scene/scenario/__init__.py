"""The ground and the props of a take, as objects."""
