"""Making, analysing, repairing and refreshing clips."""
