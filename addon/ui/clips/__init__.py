"""The Clips, Check and Variants panels, and the list of clips."""
