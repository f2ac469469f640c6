"""Render the manual's gallery: a contact sheet of each species' gaits, and one moving picture of them all.

python scripts/gallery.py [SPECIES ...] [-o DIR]

Needs bpy and Pillow.
"""

import argparse
import os
import sys
import tempfile
from pathlib import Path

import bpy
from headless import import_checkout
from PIL import Image

IMAGES = Path(__file__).resolve().parents[1] / "docs" / "images"
COLOURS = 128
CELL = (190, 135)
FRAMES = 20
FRAME_MILLISECONDS = 50
PARADE = {
    "wolf": "gallop",
    "horse": "gallop",
    "cat": "walk",
    "deer": "trot",
    "bear": "walk",
    "boar": "trot",
    "elephant": "walk",
    "rabbit": "hop",
    "lizard": "walk",
}
PARADE_COLUMNS = 3


def render_species(name: str, folder: Path, scratch: Path) -> list[Image.Image]:
    """Write the species' sheet, and return the frames of its place in the parade."""
    from footfall.addon import api
    from footfall.addon.authoring.gaits.species import species_named
    from footfall.addon.scene.render import LABEL_PIXELS, contact_sheet

    bpy.ops.wm.read_homefile(use_empty=True)
    rig = api.build_game_rig(api.add_sample(name))
    gaits = {gait: api.generate_gait(rig, gait) for gait in species_named(name).default_gaits}
    contact_sheet(rig, list(gaits.values()), scratch, columns=6, cell=CELL)
    Image.open(scratch).convert("RGB").quantize(COLOURS).save(folder / f"{name}.png", optimize=True)

    width, height = CELL[0] + 20, CELL[1] + LABEL_PIXELS
    contact_sheet(rig, [gaits[PARADE[name]]], scratch, views=["side"], columns=FRAMES, cell=(width, height))
    strip = Image.open(scratch).convert("RGB")
    return [strip.crop((frame * width, LABEL_PIXELS + 4, (frame + 1) * width, height)) for frame in range(FRAMES)]


def save_parade(animals: list[list[Image.Image]], path: Path) -> None:
    width, height = animals[0][0].size
    frames = [
        Image.new("RGB", (PARADE_COLUMNS * width, len(animals) // PARADE_COLUMNS * height)) for _ in range(FRAMES)
    ]
    for place, cells in enumerate(animals):
        row, column = divmod(place, PARADE_COLUMNS)
        for frame, cell in zip(frames, cells, strict=True):
            frame.paste(cell, (column * width, row * height))
    palette = frames[0].quantize(COLOURS)
    first, *rest = (frame.quantize(palette=palette, dither=Image.Dither.NONE) for frame in frames)
    first.save(path, save_all=True, append_images=rest, duration=FRAME_MILLISECONDS, loop=0, optimize=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("species", nargs="*", default=list(PARADE))
    parser.add_argument("-o", "--output", type=Path, default=IMAGES)
    options = parser.parse_args()
    folder = options.output / "gallery"
    folder.mkdir(parents=True, exist_ok=True)
    import_checkout()
    with tempfile.TemporaryDirectory() as temporary:
        animals = [render_species(name, folder, Path(temporary) / "sheet.png") for name in options.species]
    if len(animals) == len(PARADE):
        save_parade(animals, options.output / "parade.gif")


if __name__ == "__main__":
    main()
    # The bpy module does not always exit by itself.
    sys.stdout.flush()
    os._exit(0)
