"""What the animator has chosen for the preview. Blender data is named by session uid, so this lasts through undo."""

from dataclasses import dataclass
from typing import Literal

from ..authoring.scenario.props import StageProp

Controller = Literal["CAR", "VIEW", "FOLLOW", "GO_TO", "CIRCLE", "CHARGE", "WANDER"]
CameraMode = Literal["ORBIT", "THIRD", "FIRST", "FREE"]
GroundKind = Literal["FLAT", "HILLS", "COURSE", "RAFT", "OBJECT", "COLLECTION"]

ARMATURES = 12
NEED_TARGET: tuple[Controller, ...] = ("FOLLOW", "GO_TO", "CIRCLE", "CHARGE")
_RAFT = StageProp("raft", centre=(0.0, 2.0), size=(6.0, 9.0), waves=6.0)


@dataclass(frozen=True)
class Playing:
    """What decides the graph. A change shows in mid-stride."""

    style: str = "gaited"
    reverse_chain: bool = False
    method: str | None = None
    """For uneven ground; None leaves it to the graph."""
    grounding: bool = True
    collider: bool = True
    tries_selected: bool = False
    """Play the selected clip's gaits in place of those that an export would choose."""


@dataclass(frozen=True)
class Stage:
    """The animals and the ground. A change starts the run again."""

    ground: GroundKind = "FLAT"
    terrain: int | None = None
    """The object or collection."""
    herd: int = 1
    """Animals for each game rig."""
    others: bool = False
    """Whether the scene's other game rigs join in."""
    timeline: bool = False
    play_scene: bool = True
    """Whether animated terrain and targets move with the run."""

    @property
    def is_uneven(self) -> bool:
        return self.ground not in ("FLAT", "RAFT")

    @property
    def props(self) -> tuple[StageProp, ...]:
        return (_RAFT,) if self.ground == "RAFT" else ()


@dataclass(frozen=True)
class Choices:
    playing: Playing = Playing()
    stage: Stage = Stage()
    controller: Controller = "CAR"
    target: int | None = None
    camera: CameraMode = "ORBIT"
    rate: float = 1.0
    """Seconds played for each that passes."""
    hands_off: bool = False
    overlays: frozenset[str] = frozenset()
    armatures: int = ARMATURES
    """How many animals of each herd are shown on preview rigs. The others are instances."""

    @property
    def rigging(self) -> object:
        """What the preview rigs depend on."""
        return self.hands_off, self.armatures
