"""The ground that the preview runs on."""
