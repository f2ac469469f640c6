"""Scenarios: their files, ground and commands, and playing one into a take."""
