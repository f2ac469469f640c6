"""Clips other than gaits that are made from the anatomy: idles, looks, rears, jumps, falls, braces and slopes."""
