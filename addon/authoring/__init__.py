"""Making and deriving clips: arrays in, arrays out, no Blender."""
