"""Sampled and periodic signals: splines, smoothing and key reduction."""
