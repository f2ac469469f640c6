"""What changes when a game skeleton is rebuilt, and how its clips come along."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from ....runtime import quat, rigid
from ....runtime.anatomy import Anatomy
from ....runtime.arrays import length
from ....runtime.channels import renumbered
from ....runtime.clip import Clip
from ....runtime.skeleton import Skeleton

# Smaller differences are rounding: as a share of the hip height, and in radians.
_SAME = 1e-4
_SAME_TURN = 1e-3
# In hip heights: a renamed bone may also have moved by this much.
_NEAR = 0.05
_MOST_LISTED = 6


def listed(names: Sequence[str]) -> str:
    """Quoted names for a message; a long list is cut short."""
    rest = len(names) - _MOST_LISTED
    return ", ".join(f"'{name}'" for name in names[:_MOST_LISTED]) + (f" and {rest} more" if rest > 0 else "")


def renamed_bones(old: Anatomy, new: Anatomy) -> dict[str, str]:
    """The new name of each lost bone in whose place, and under whose parent, there is a new one."""
    before, after, names = old.skeleton, new.skeleton, dict[str, str]()
    places = before.model_rest[:, 4:] * (new.hip_height / old.hip_height)
    for bone, name in enumerate(before.names):
        parent = _parent(before, name) or ""
        fresh = [other for other in after.names if other not in before.names and other not in names.values()]
        heirs = [other for other in fresh if (_parent(after, other) or "") == names.get(parent, parent)]
        apart = {other: float(length(after.model_rest[after.index(other), 4:] - places[bone])) for other in heirs}
        if name not in after.names and apart and min(apart.values()) < _NEAR * new.hip_height:
            names[name] = min(apart, key=apart.__getitem__)
    return names


def with_names(anatomy: Anatomy, names: Mapping[str, str]) -> Anatomy:
    renamed = tuple(names.get(name, name) for name in anatomy.skeleton.names)
    return replace(anatomy, skeleton=replace(anatomy.skeleton, names=renamed))


def changes(old: Anatomy, new: Anatomy) -> list[str]:
    """What an engine would notice on importing `new` over `old`, in words; empty if nothing."""
    renames = renamed_bones(old, new)
    before, after = with_names(old, renames).skeleton, new.skeleton
    common = [name for name in after.names if name in before.names]
    was, now = ([skeleton.index(name) for name in common] for skeleton in (before, after))
    scale = new.hip_height / old.hip_height
    shift = length(after.model_rest[now, 4:] - before.model_rest[was, 4:] * scale)
    turn = length(quat.to_vector(rigid.relative(before.model_rest[was], after.model_rest[now])[:, :4]))
    has_moved = (shift > _SAME * new.hip_height) | (turn > _SAME_TURN)
    kinds = {
        "Bones with a new name": list(renames.values()),
        "Bones added": [name for name in after.names if name not in common],
        "Bones removed": [name for name in before.names if name not in common],
        "Bones with a new parent": [name for name in common if _parent(before, name) != _parent(after, name)],
        "Bones with a new rest pose": [name for name, moved in zip(common, has_moved, strict=True) if moved],
    }
    found = [f"{kind}: {listed(names)}." for kind, names in kinds.items() if names]
    if abs(scale - 1) > _SAME:
        found.append(f"The hip height went from {old.hip_height:.4g} m to {new.hip_height:.4g} m.")
    return found


def carry_over(clip: Clip, old: Anatomy, new: Anatomy) -> Clip:
    """`clip` on a rebuilt skeleton: each bone departs from its rest as it did, and new bones ride along."""
    before, after = old.skeleton, new.skeleton
    scale = new.hip_height / old.hip_height
    was = np.array([before.index(name) if name in before.names else -1 for name in after.names])
    for bone in np.flatnonzero(was < 0):
        was[bone] = was[after.parents[bone]]
    rest = before.model_rest.astype(np.float64)
    moves = rigid.compose(before.to_model(clip.poses.astype(np.float64)), rigid.inverse(rest))[:, was]
    own = after.to_local(moves)
    # Turns are about the model's axes, so that a bone whose roll has changed still bends the same way.
    shift = (rigid.apply(own, rest[was, 4:]) - rest[was, 4:]) * scale
    model = rigid.make(quat.multiply(own[..., :4], after.model_rest[:, :4]), after.model_rest[:, 4:] + shift)
    poses = rigid.relative(after.model_rest[np.maximum(after.parents, 0)], model)
    velocity = (clip.velocity[0] * scale, clip.velocity[1] * scale)
    moved_to = {before.index(name): bone for bone, name in enumerate(after.names) if name in before.names}
    curves, holds = renumbered(clip.curves, moved_to), renumbered(clip.holds, moved_to)
    return replace(clip, poses=new.with_targets(poses), velocity=velocity, curves=curves, holds=holds)


def _parent(skeleton: Skeleton, name: str) -> str | None:
    parent = skeleton.parents[skeleton.index(name)]
    return skeleton.names[parent] if parent >= 0 else None
