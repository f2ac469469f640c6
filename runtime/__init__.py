"""What a game would ship: numpy and the standard library only."""
