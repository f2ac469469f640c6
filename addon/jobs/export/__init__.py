"""Exports, bundles and review pages."""
