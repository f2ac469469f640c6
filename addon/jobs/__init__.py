"""The work behind `api`, one job a module: read the scene, call `authoring`, write the scene."""
