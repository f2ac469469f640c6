"""The temporary rigs that the preview poses."""
