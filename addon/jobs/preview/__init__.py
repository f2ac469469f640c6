"""What the preview asks of the other jobs."""
