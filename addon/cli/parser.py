"""The commands and their flags."""

import argparse
from collections.abc import Callable
from typing import Any, NoReturn

from ...runtime.clip import CLIP_KINDS
from ...runtime.errors import FootfallError
from ...runtime.graph.nodes.slope import METHODS
from ..authoring.actions.idle import MOODS
from ..authoring.check import Limits
from ..authoring.gaits import GAITS
from ..authoring.gaits.species import SPECIES
from ..authoring.graph.gait_set import STYLES
from ..authoring.graph.own_actions import MATCHABLE
from ..authoring.samples import SAMPLES
from ..authoring.scenario.scenarios import SCENARIOS
from ..export import ENGINES, OUTPUT_SUFFIXES
from ..jobs.clips.creating import DEFAULT_FPS
from ..scene.files.loading import INPUT_SUFFIXES
from ..scene.render import MOVIE_SIZE
from . import commands, text
from .bake_cache import version


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise FootfallError(f"{message}. See `{self.prog} --help`.")


def build_parser() -> argparse.ArgumentParser:
    """Values stay text here: `settings` checks them, the same way for a flag and for a config file."""
    parser = _Parser(
        prog="footfall",
        description="Author, preview and export quadruped game animation.",
        epilog="Exit status: 0 done, 1 findings (check), 2 bad input or usage. Start with `footfall demo`.",
        allow_abbrev=False,
    )
    parser.add_argument("--version", action="version", version=f"footfall {version()}")
    group = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)

    demo = _command(group, commands.demo, text.demo, "animate a sample animal, export it and render a preview")
    demo.add_argument("--species", metavar="NAME", default="wolf", help=f"{', '.join(SAMPLES)} (default: wolf)")
    demo.add_argument("-o", "--output", metavar="DIR", default="demo", help="where to write (default: demo)")

    inspect = _command(group, commands.inspect, text.inspect, "list a rig's anatomy and clips")
    _add_character(inspect)

    bake = _command(group, commands.bake, text.bake, "export a game skeleton with gaits, grounded variants and an idle")
    _add_output(bake, required=False)
    bake.add_argument(
        "--generate",
        metavar="GAITS",
        help=f"any of {', '.join(GAITS)}, with commas between; or none (default: the species' own)",
    )
    bake.add_argument("--families", metavar="GAITS", help="also a blend space of speeds and looks for each of these")
    bake.add_argument("--idles", metavar="MOODS", help=f"also these additive idles: any of {', '.join(MOODS)}")
    behaviours = f"also these behaviours: all, any of {', '.join(MATCHABLE)}, one you saved, or a .toml file"
    bake.add_argument("--behaviours", metavar="NAMES", help=behaviours)
    _add_switch(bake, "--repair", "add a repaired clip for each of the file's gaits, and cut loops from long takes")
    _add_switch(bake, "--starts", "add a start and a stop clip for each gait, with root motion (default: on)")
    bake.add_argument("--retarget", metavar="FILE", help="also take over the clips of the quadruped in this file")
    bake.add_argument("--engine", metavar="NAME", help=f"names, axes and units for {', '.join(ENGINES)}")
    _add_switch(bake, "--import-script", "also write the engine's script that applies the sidecar")
    _add_switch(bake, "--collider", "give the engine a convex collider")
    _add_switch(bake, "--character", "with --engine godot: also write a scene in which the animal can be driven")
    _add_switch(bake, "--root-motion", "key each clip's travel on the root bone (default: in place)")
    bake.add_argument("--skeleton", metavar="WHICH", help="game (default), or source: the file's own bones and weights")
    for kind in ("clips", "meshes", "sockets"):
        summary = f"export only these {kind}: names or patterns such as 'a*', with commas between; or none"
        bake.add_argument(f"--{kind}", metavar="NAMES", help=summary)
    bake.add_argument(
        "--controls", action="store_true", help="save your own rig to a .blend, with the gaits keyed on its controls"
    )
    page = bake.add_mutually_exclusive_group()
    page.add_argument("--report", metavar="HTML", help="also write a review page that plays in any browser")
    page.add_argument("--no-report", action="store_true", help="write no review page for a --config")
    _add_character(bake)
    many = bake.add_argument_group("many characters: --config TOML, with no FILE or -o")
    many.add_argument("--jobs", metavar="N", type=_count, default=1, help="how many to bake at once (default: 1)")
    many.add_argument("--only", metavar="NAME", action="append", help="bake this character alone; repeatable")
    many.add_argument("--force", action="store_true", help="also bake what has not changed")

    play = _command(group, commands.play, text.play, "run a scenario through the animation graph and export the take")
    play.add_argument("--scenario", metavar="NAME", required=True, help=f"{', '.join(SCENARIOS)}, or a .toml file")
    play.add_argument("--style", choices=STYLES, default=STYLES[0], help="discrete gaits (default), or a blend space")
    play.add_argument("--terrain", choices=METHODS, help="how the animal follows uneven ground (default: full)")
    _add_output(play, required=True)
    play.add_argument("--generate", metavar="GAITS", help="play these generated gaits rather than the file's own")
    play.add_argument("--video", metavar="PATH", help="also render the take to an .mp4 or a .gif")
    play.add_argument("--video-size", metavar="WxH", type=_pixels, default=MOVIE_SIZE, help="pixels (default: 480x270)")
    play.add_argument("--video-step", metavar="N", type=int, help="render every Nth frame (default: about 15 a second)")
    _add_character(play)

    check = _command(group, commands.check, text.check, "find sliding, sinking, seams and pops in a file's clips")
    check.add_argument("--clips", metavar="NAMES", help="only these, with commas between (default: all)")
    limits = ", ".join(f"{name}={value:g}" for name, value in vars(Limits()).items())
    check.add_argument("--limit", metavar="KIND=N", action="append", default=[], help=f"repeatable; now {limits}")
    _add_character(check)

    for command in (demo, inspect, check, bake, play):
        command.add_argument("--json", action="store_true", help="print the result as one JSON document")
        command.add_argument("--verbose", action="store_true", help="list every clip and note, and Blender's messages")
    return parser


def _command(group: Any, run: Callable[..., Any], describe: Callable[..., str], summary: str) -> Any:
    """The command has the name of its function, `run`."""
    description = f"{summary[0].upper()}{summary[1:]}."
    command = group.add_parser(run.__name__, help=summary, description=description, allow_abbrev=False)
    command.set_defaults(run=run, describe=describe)
    return command


def _count(text: str) -> int:
    if not (text.strip().isdecimal() and int(text)):
        raise argparse.ArgumentTypeError(f"give a whole number from 1 up, not '{text}'")
    return int(text)


def _add_switch(command: argparse.ArgumentParser, flag: str, summary: str) -> None:
    """A switch with a `--no-` twin, so that it can override a config file either way."""
    command.add_argument(flag, action=argparse.BooleanOptionalAction, help=summary)


def _pixels(text: str) -> tuple[int, int]:
    width, _, height = text.lower().partition("x")
    try:
        return int(width), int(height)
    except ValueError:
        raise argparse.ArgumentTypeError(f"'{text}' is not a size. Give one such as 640x360.") from None


def _add_output(command: argparse.ArgumentParser, required: bool) -> None:
    command.add_argument(
        "-o", "--output", metavar="OUT", required=required, help=f"the file to write: {', '.join(OUTPUT_SUFFIXES)}"
    )
    command.add_argument("--fps", metavar="N", help=f"frames a second (default: {DEFAULT_FPS})")
    _add_switch(command, "--reverse-chain", "use the skeleton whose legs hang from the feet")
    command.add_argument(
        "--gait-clip", metavar="GAIT=CLIP", action="append", default=[], help="the clip that plays a gait; repeatable"
    )


def _add_character(command: argparse.ArgumentParser) -> None:
    command.add_argument(
        "file",
        metavar="FILE",
        nargs="?",
        help=f"{', '.join(INPUT_SUFFIXES)} or sample:NAME (default: the file that Blender has open)",
    )
    group = command.add_argument_group("the animal")
    group.add_argument("--armature", metavar="NAME", help="default: the one that moves the most skin")
    group.add_argument("--hip-height", metavar="METRES", help="the real animal's (default: as in the file)")
    group.add_argument(
        "--species",
        metavar="NAME",
        help=f"{', '.join(SPECIES)}, one you saved, or a .toml file (default: from its shape and names)",
    )
    tempo = "1 moves as a real animal of its size, 2 twice as quickly (default: from its gaits, size or species)"
    group.add_argument("--tempo", metavar="FACTOR", help=tempo)
    group.add_argument(
        "--neutral", metavar="CLIP", help="generated clips start from its first frame (default: the idle)"
    )
    group.add_argument("--feet", metavar="FL,FR,HL,HR", help="a bone in each foot, if the guess is wrong")
    kinds = f"what a clip is, if the guess is wrong: {', '.join(CLIP_KINDS)}; repeatable"
    group.add_argument("--kind", metavar="CLIP=KIND", action="append", default=[], help=kinds)
    plays = "the behaviour that a clip stands in for, or none, if its name misleads; repeatable"
    group.add_argument("--play-as", metavar="CLIP=BEHAVIOUR", action="append", default=[], help=plays)
    group.add_argument("--config", metavar="TOML", help="a file of settings; flags win")
    group.add_argument("--allow-scripts", action="store_true", help="run a trusted .blend's scripts and Python drivers")
