"""Runs a script against Blender's real window on a virtual screen, with simulated input.

Outside Blender, `launch` starts it. Inside, the script hands `perform` a generator, which yields whenever the
window should handle its events and draw.
"""

import os
import shutil
import struct
import subprocess
import sys
import traceback
from collections.abc import Iterator
from operator import attrgetter
from pathlib import Path
from typing import Any

SIZE = (1280, 900)
TIME_LIMIT = 600
DONE = "done"
"""The file that a script leaves if it ran to its end: Blender's exit status does not say."""

# Blender does not put a script's folder on the path.
_IMPORT_CHECKOUT = f"""
import sys
sys.path.insert(0, {str(Path(__file__).resolve().parent)!r})
import headless
headless.import_checkout()
"""

Steps = Iterator[None]


def launch(blender: Path, script: Path, folder: Path, *arguments: str) -> str:
    """Run `script` with a fresh profile in `folder` and `footfall` importable. Returns Blender's output, or raises."""
    width, height = SIZE
    screen = ["xvfb-run", "--auto-servernum", "-s", f"-screen 0 {width}x{height}x24 -fbdir {folder}"]
    options = ["--factory-startup", "--enable-event-simulate", "-p", "0", "0", str(width), str(height)]
    options += ["--python-expr", _IMPORT_CHECKOUT]
    ran = subprocess.run(
        [*screen, str(blender), *options, "--python", str(script), "--", str(folder), *arguments],
        env=os.environ | {"BLENDER_USER_RESOURCES": str(folder / "profile"), "PYTHONDONTWRITEBYTECODE": "1"},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=TIME_LIMIT,
        check=False,
    )
    # Blender only prints an error in a panel or a draw handler.
    if not (folder / DONE).exists() or "Traceback" in ran.stdout:
        raise RuntimeError(f"{script.name} failed in Blender's window:\n{ran.stdout}")
    return ran.stdout


def read_screen(path: Path) -> Any:
    """A Pillow image of what `capture` saved, which is an X window dump."""
    from PIL import Image

    data = path.read_bytes()
    header = struct.unpack_from(">25I", data)
    width, height, row = header[4], header[5], header[12]
    return Image.frombytes("RGB", (width, height), data[-row * height :], "raw", "BGRX", row)


def arguments() -> list[str]:
    """Inside Blender: the folder given to `launch`, and then its further arguments."""
    return sys.argv[sys.argv.index("--") + 1 :]


def perform(steps: Steps) -> None:
    """Register the checkout, run `steps` between the window's events, and leave Blender."""
    import bpy

    def advance() -> float:
        try:
            with bpy.context.temp_override(window=bpy.context.window_manager.windows[0]):
                next(steps)
        except StopIteration:
            (Path(arguments()[0]) / DONE).touch()
        except BaseException:  # noqa: BLE001
            traceback.print_exc()
        else:
            return 0.02
        sys.stdout.flush()
        sys.stderr.flush()
        os._exit(0)

    sys.modules["footfall"].register()
    bpy.context.preferences.view.show_splash = False
    bpy.context.preferences.view.smooth_view = 0
    bpy.app.timers.register(advance, first_interval=0.2, persistent=True)


def settle(rounds: int = 3) -> Steps:
    for _ in range(rounds):
        viewport().tag_redraw()
        yield


def viewport() -> Any:
    import bpy

    return next(area for area in bpy.context.window_manager.windows[0].screen.areas if area.type == "VIEW_3D")


def region(kind: str) -> Any:
    return next(region for region in viewport().regions if region.type == kind)


def in_viewport() -> Any:
    """A context manager under which operators act as if called from the 3D view."""
    import bpy

    window = bpy.context.window_manager.windows[0]
    return bpy.context.temp_override(window=window, area=viewport(), region=region("WINDOW"))


def operate(name: str, /, *call: str | bool, **properties: object) -> Any:
    """Call the operator `bpy.ops.<name>` from the 3D view."""
    import bpy

    with in_viewport():
        return attrgetter(name)(bpy.ops)(*call, **properties)


def open_sidebar() -> Steps:
    viewport().spaces.active.show_region_ui = True
    yield from settle()
    region("UI").active_panel_category = "Footfall"
    yield from settle()


def send(key: str, value: str, at: tuple[int, int] | None = None, **modifiers: bool) -> None:
    """One event, with the mouse at `at` in window pixels or else in the middle of the 3D view."""
    import bpy

    area = viewport()
    x, y = at or (area.x + area.width // 2, area.y + area.height // 2)
    bpy.context.window_manager.windows[0].event_simulate(key, value, x=x, y=y, **modifiers)


def tap(key: str, at: tuple[int, int] | None = None, **modifiers: bool) -> Steps:
    send("MOUSEMOVE", "NOTHING", at)
    yield
    send(key, "PRESS", at, **modifiers)
    yield
    send(key, "RELEASE", at, **modifiers)
    yield from settle(2)


def drag(start: tuple[int, int], end: tuple[int, int]) -> Steps:
    """Press the left button at `start` and move to `end`, without letting go."""
    middle = (start[0] + end[0]) // 2, (start[1] + end[1]) // 2
    for key, value, at in (
        ("MOUSEMOVE", "NOTHING", (start[0] - 1, start[1])),
        ("MOUSEMOVE", "NOTHING", start),
        ("LEFTMOUSE", "PRESS", start),
        ("MOUSEMOVE", "NOTHING", middle),
        ("MOUSEMOVE", "NOTHING", end),
    ):
        send(key, value, at)
        yield from settle(1)
    yield from settle(2)


def capture(name: str) -> Steps:
    """Save the screen as `name.xwd` in the folder."""
    yield from settle()
    folder = Path(arguments()[0])
    shutil.copyfile(folder / "Xvfb_screen0", folder / f"{name}.xwd")
