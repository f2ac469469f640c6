"""The Rig panel."""
