"""The command line. `main` serves the `footfall` script, `blender -c footfall` and `scripts/headless.py`."""

import io
import json
import sys
from collections.abc import Sequence

from ...runtime.errors import FootfallError
from .console import Stopped, hushed, stoppable
from .parser import build_parser

DONE = 0
FINDINGS = 1
BAD_INPUT = 2
STOPPED = 143


def main(argv: Sequence[str]) -> int:
    """Run one command, and return its exit status. Loading a FILE replaces the open scene."""
    parser = build_parser()
    if not argv:
        parser.print_help(sys.stderr)
        return BAD_INPUT
    try:
        arguments = parser.parse_args(argv)
        with stoppable(), hushed(arguments.verbose) as progress:
            result = arguments.run(arguments, progress)
    except SystemExit:  # How argparse ends --help and --version.
        return DONE
    except Stopped:
        return STOPPED
    except FootfallError as error:
        print(f"footfall: {error}", file=sys.stderr, flush=True)
        return BAD_INPUT
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A name that the terminal cannot spell must not undo a finished bake.
        sys.stdout.reconfigure(errors="backslashreplace")
    print(json.dumps(result, indent=2) if arguments.json else arguments.describe(result, arguments.verbose), flush=True)
    for name, message in result.get("failed", {}).items():
        print(f"footfall: {name}: {message}", file=sys.stderr, flush=True)
    if result.get("failed"):
        return BAD_INPUT
    return FINDINGS if result.get("findings") else DONE
