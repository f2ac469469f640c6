"""What a game rig plays. The preview, takes, bundles, sidecars and Build Graph all get their graph here."""

from collections.abc import Sequence

from ....runtime import Clip
from ...authoring.graph.assembly import Playable, assemble
from ...authoring.graph.gait_selection import GaitRequest
from ..clips.actions import actions_but_takes, clip_name, read_clip
from ..clips.channels import scene_fps
from ..game_rig import GameRig
from ..rig.parts import stored_choice
from ..rig.species import species_of
from .gait_picks import stored_picks
from .own_graph import own_graph


def playable(
    rig: GameRig,
    clips: Sequence[Clip] | None = None,
    request: GaitRequest | None = None,
    style: str | None = "gaited",
    falls: Sequence[Clip] | None = None,
    *,
    afresh: bool = False,
) -> Playable:
    """See `assemble`. `clips` and `request` are the rig's by default. `afresh` passes over its own graph."""
    clips, own = rig_clips(rig) if clips is None else clips, None if afresh else own_graph(rig.object)
    return assemble(rig.anatomy, clips, request or request_of(rig), own, style, species_of(rig), falls)


def rig_clips(rig: GameRig) -> list[Clip]:
    """All but the takes, which no graph plays."""
    return [read_clip(rig, action) for action in actions_but_takes(rig)]


def request_of(rig: GameRig) -> GaitRequest:
    """The rig's gait picks and unticked clips. No clips may be made on a reverse-chain skeleton."""
    picks = {gait: clip_name(action) for gait, action in stored_picks(rig.object).items()}
    return GaitRequest(
        picks, (), frozenset(stored_choice(rig).unticked_clips), scene_fps(), may_make=not rig.anatomy.is_reversed
    )
