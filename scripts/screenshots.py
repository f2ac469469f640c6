"""Take the manual's pictures of the panels, the overlays and the preview in Blender's real window.

python scripts/screenshots.py [--animal FILE] [-o DIR]

Needs Pillow, xvfb-run, and a Blender executable on the PATH or named by BLENDER.
"""

import argparse
import json
import os
import shutil
import sys
import tempfile
from pathlib import Path
from typing import Any

import window

IMAGES = Path(__file__).resolve().parents[1] / "docs" / "images"
DRIVING = IMAGES.parents[1] / "tests" / "journeys" / "driving.py"
"""It takes the pictures of the preview, with the sample wolf."""
COLOURS = 192
"""In a picture's palette, which keeps it small."""


def with_palette(picture: Any) -> Any:
    """Left to itself, the palette has too few greys for the viewport, which then shows bands."""
    from PIL import Image

    palette = Image.new("P", (1, 1))
    colours = picture.quantize(COLOURS, Image.Quantize.FASTOCTREE).getpalette()[: 3 * COLOURS]
    palette.putpalette(colours + [grey for grey in range(0, 256, 4) for _ in "RGB"])
    return picture.quantize(palette=palette, dither=Image.Dither.NONE)


def save_pictures(folder: Path, output: Path) -> None:
    for dump in sorted(folder.glob("*.xwd")):
        picture = window.read_screen(dump).crop(json.loads(dump.with_suffix(".json").read_text()))
        path = output / f"{dump.stem}.png"
        with_palette(picture).save(path, optimize=True)
        print(path)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--animal", default="sample:wolf", help="a .glb file, or a sample's name")
    parser.add_argument("-o", "--output", type=Path, default=IMAGES, help="the folder for the pictures")
    options = parser.parse_args()
    blender = shutil.which(os.environ.get("BLENDER") or "blender")
    if not (blender and shutil.which("xvfb-run")):
        parser.error("needs xvfb-run, and a Blender executable on the PATH or named by BLENDER")
    options.output.mkdir(parents=True, exist_ok=True)
    for script in (Path(__file__).resolve().with_name("pictures.py"), DRIVING):
        # A folder each: the last virtual screen deletes its file late, after the next has made it again.
        with tempfile.TemporaryDirectory() as folder:
            window.launch(Path(blender), script, Path(folder), options.animal)
            save_pictures(Path(folder), options.output)
    return 0


if __name__ == "__main__":
    sys.exit(main())
