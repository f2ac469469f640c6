"""The presets: gaits, behaviours, moods, species and scenarios, as TOML files."""

from pathlib import Path

DATA = Path(__file__).parent
