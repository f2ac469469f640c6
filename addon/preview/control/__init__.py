"""From keys and controllers to a recorded run."""
