"""The Blender side of Footfall. Scripts call `api`; the rest is private."""
