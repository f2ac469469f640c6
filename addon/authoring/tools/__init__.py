"""What every maker of clips works with: signals, posing, planting feet, travel and timing."""
