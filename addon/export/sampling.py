"""Choosing the keys of a clip: one on every frame, and more wherever straight lines between those would be wrong."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ...runtime import Anatomy, Clip, Skeleton, quat, rigid
from ...runtime.arrays import TINY, Array, dot, length
from ..authoring.posing.feet import Prints, footing_of
from ..authoring.rig.reverse import convert_clip, reverse_anatomy
from ..authoring.rig.source_skeleton import SourceSkeleton
from ..authoring.signals.stillness import moves
from ..authoring.variants.edits import interpolated
from .keys import LEAD, Keys

MOST_IMPORT_RATE = 120
"""Samples a second. Godot's Import dock goes no higher."""

_MOST_KEY_RATE = 240
# Of the body length: how far a joint may be from the clip, two players may disagree, and a sole may dip.
_MISSED, _DISAGREEMENT, _DIP = 5e-4, 6e-4, 5e-3
# A bone's turn is judged by a point this far from its joint, in body lengths; and a curve, as if 1 were this far.
_LEVER = 0.1
# In frames. Blender merges keys that are nearer than a hundredth.
_NEAREST_KEYS = 0.011
# Where in an interval slerp and a normalised blend are farthest apart, and its middle.
_SHARES = np.array([0.21, 0.5, 0.79])
# The two differ by at most this many radians, times the cube of the distance between the quaternions.
_SLERP_GAP = 0.15


@dataclass(frozen=True)
class Sampler:
    """Gives clips as the keys of one file."""

    anatomy: Anatomy
    """The game skeleton as it is written."""
    source: SourceSkeleton | None
    """The animator's own skeleton, if the file has that in its place."""
    fps: int

    def keys(self, own: Anatomy, clip: Clip, frames: int) -> Keys:
        """`clip`, which is on the anatomy `own`, played in `frames` frames on the file's skeleton."""
        keys = _on_frames(own, clip, frames, self.fps)
        while True:
            samples = keys.samples if own is self.anatomy else convert_clip(keys.samples, own, self.anatomy)
            written = Keys(keys.times, self.source.converted(samples) if self.source else samples)
            can_split = np.diff(keys.times) > 2 / _MOST_KEY_RATE - TINY
            dips = self._dips(samples) & can_split[:, None]
            split = np.flatnonzero(dips.any(1) | (can_split & self._is_too_fast(written.samples.poses)))
            if not len(split):
                return written
            keys = _with_middles(own, keys, split, dips[split])

    def import_rate(self, keys: Keys) -> int:
        """The rate that an engine which samples on import needs: the file's, doubled until it meets every key."""
        rate = self.fps
        while 2 * rate <= MOST_IMPORT_RATE and not _is_met(keys.times, rate):
            rate *= 2
        return rate

    def slide(self, keys: Keys) -> float:
        """In body lengths, the farthest that the `import_rate` moves a planted foot. Steps are not counted."""
        (times, clip), rate = keys, self.import_rate(keys)
        planted = clip.planted(times / times[-1])
        if _is_met(times, rate) or not planted.any() or clip.origin == "grounded" or not np.diff(times).all():
            return 0.0
        grid = np.arange(round(times[-1] * rate) + 1) / rate
        sampled = _poses_at(grid, _poses_at(times, clip.poses, grid), times)
        feet = self.anatomy.feet
        if self.source:
            feet = np.array([self._skeleton.index(self.source.drivers[foot] or "") for foot in feet])
        before, after = (self._skeleton.to_model(poses)[:, feet, 4:] for poses in (clip.poses, sampled))
        return float(length(after - before)[planted].max() / self._body_length)

    @property
    def _skeleton(self) -> Skeleton:
        return self.source.skeleton if self.source else self.anatomy.skeleton

    @property
    def _body_length(self) -> float:
        """In the units of the file's skeleton."""
        units = np.cbrt(abs(np.linalg.det(self.source.to_game))) if self.source else 1.0
        return self.anatomy.body_length / float(units)

    def _is_too_fast(self, poses: Array) -> Array:
        """`[interval]` whether engines, which slerp, put a joint elsewhere than Blender and the runtime do."""
        skeleton, limit = self._skeleton, _DISAGREEMENT * self._body_length
        # No joint is further from any of its ancestors than this.
        reach = length(np.abs(poses[:, :, 4:]).max(0))
        reach[0] = 0
        for bones, parents in skeleton.levels:
            reach[bones] += reach[parents]
        chords = length(np.diff(poses[:, moves(poses), :4], axis=0))
        is_fast = _SLERP_GAP * (chords**3).sum(1) * reach.max() > limit
        if len(suspects := np.flatnonzero(is_fast)):
            ends, shares = (poses[suspects], poses[suspects + 1]), _SHARES[::2, None, None]
            slerped, blended = (skeleton.to_model(mix(*ends, shares))[..., 4:] for mix in (_slerp, rigid.blend))
            is_fast[suspects] = length(slerped - blended).max((0, 2)) > limit
        return is_fast

    def _dips(self, clip: Clip) -> Array:
        """`[interval, foot]` whether a sole goes through the ground. The animator's own clips are left as they are."""
        if clip.origin == "original":
            return np.zeros((clip.frames, len(self.anatomy.feet)), bool)
        # A source skeleton's feet may hang from its legs or be loose.
        others: Sequence[Anatomy] = [reverse_anatomy(self.anatomy)] if self.source else []
        clips = [(self.anatomy, clip), *((other, convert_clip(clip, self.anatomy, other)) for other in others)]
        return np.any([_sole_dips(anatomy, each) for anatomy, each in clips], axis=0)


def _on_frames(anatomy: Anatomy, clip: Clip, frames: int, fps: int) -> Keys:
    """A key on each frame, at each step, and on those of the clip's own keys that the frames would miss."""
    held = np.flatnonzero(np.any([np.zeros(clip.frames, bool), *clip.holds.values()], axis=0))
    # In whole units, of which both a frame of the clip and a frame of the file have a whole number.
    steps, grid = (held + 1) * frames, np.arange(frames + 1) * clip.frames
    own = np.union1d(held * frames, steps)
    is_crowded = _is_near(grid, own, 3 * LEAD * fps * clip.frames)
    is_crowded[[0, -1]] = False
    places = np.union1d(grid[~is_crowded], own)
    missed = _missed_keys(anatomy, clip, places / frames) * frames
    places = np.sort(np.concatenate([places, missed[~_is_near(missed, places, _NEAREST_KEYS * clip.frames)], steps]))
    phases, leading = places / (frames * clip.frames), places.searchsorted(steps)
    poses, curves = clip.sample(phases), clip.sample_curves(phases)
    own_frames, past = np.divmod(places, frames)
    poses[past > 0] = _in_betweens(anatomy, clip, own_frames[past > 0], past[past > 0] / frames)
    poses[leading] = clip.arrivals[held]
    for channel, values in curves.items():
        values[leading] = clip.curves[channel][held + 1 - (clip.holds[channel][held] if channel in clip.holds else 0)]
    samples = replace(clip, poses=anatomy.with_targets(poses), curves=curves, holds={})
    return Keys(places / (clip.frames * fps), samples)


def _missed_keys(anatomy: Anatomy, clip: Clip, places: Array) -> Array:
    """The frames of `clip` in each interval of `places`, also in its frames, that would cut a corner of it."""
    own = np.setdiff1d(np.arange(clip.frames), places)
    if not len(own):
        return own
    skeleton, phases = anatomy.skeleton, places / clip.frames
    wanted, found = (skeleton.to_model(p) for p in (clip.poses[own], _poses_at(places, clip.sample(phases), own)))
    turns = 2 * length(quat.align(found[..., :4], wanted[..., :4]) - wanted[..., :4])
    errors = [length(found[..., 4:] - wanted[..., 4:]) / anatomy.body_length, _LEVER * turns]
    for channel, values in clip.sample_curves(phases).items():
        errors.append(_LEVER * np.abs(interpolated(own, places, values) - clip.curves[channel][own]))
    intervals = places.searchsorted(own)
    return own[np.isin(intervals, intervals[np.hstack(errors).max(1) > _MISSED])]


def _sole_dips(anatomy: Anatomy, clip: Clip) -> Array:
    legs, carriers = anatomy.skeleton.leading_to(anatomy.sole_bones)
    soles, poses = carriers.searchsorted(anatomy.sole_bones), clip.poses[:, carriers]

    def heights(local: Array) -> Array:
        return anatomy.skinned_soles(legs.to_model(local)[..., soles, :])[..., 2].min(-1)

    on_keys, between = heights(poses), heights(_slerp(poses[:-1], poses[1:], _SHARES[:, None, None]))
    return between.min(0) < _ground(clip, on_keys[:-1], on_keys[1:]) - _DIP * anatomy.body_length


def _ground(clip: Clip, first: Array, last: Array) -> Array:
    """The lowest that soles belong between two keys at which they have these heights. A take's ground is anywhere."""
    return np.minimum(np.minimum(first, last), np.inf if clip.recipe.get("kind") == "take" else 0)


def _in_betweens(anatomy: Anatomy, clip: Clip, frames: Array, shares: Array, dips: Array | bool = False) -> Array:
    """Poses at `shares` of `frames`. A foot that would dip, or is among `dips`, goes straight from key to key."""
    ends = clip.poses[frames].astype(np.float64), clip.arrivals[frames].astype(np.float64)
    poses = rigid.blend(*ends, shares[:, None])
    if clip.origin == "original" or not len(poses):
        return poses
    footing, share = footing_of(anatomy), shares[:, None]
    first, last, now = (footing.prints(anatomy.skeleton.to_model(each)) for each in (*ends, poses))
    dips = dips | (now.height < _ground(clip, first.height, last.height) - _DIP / 2 * anatomy.body_length)
    if (rows := np.any(dips, axis=1)).any():
        toe = np.where(np.expand_dims(dips, 2), first.toe + (last.toe - first.toe) * share[..., None], now.toe)
        height = np.where(dips, first.height + (last.height - first.height) * share, now.height)
        poses[rows] = footing.plant(poses[rows], Prints(toe[rows], height[rows], now.rotation[rows]))
    return poses


def _with_middles(anatomy: Anatomy, keys: Keys, split: Array, dips: Array) -> Keys:
    """With a key half-way through each interval of `split`."""
    times, clip = keys
    middles = _in_betweens(anatomy, clip, split, np.full(len(split), 0.5), dips)

    def halved(values: Array) -> Array:
        return np.insert(values, split + 1, (values[split] + values[split + 1]) / 2, axis=0)

    poses = np.insert(clip.poses, split + 1, anatomy.with_targets(middles), axis=0)
    return Keys(halved(times), replace(clip, poses=poses, curves={c: halved(v) for c, v in clip.curves.items()}))


def _slerp(start: Array, end: Array, share: Array) -> Array:
    """Rigid transforms that turn at an even rate."""
    half = np.arccos(np.minimum(np.abs(dot(start[..., :4], end[..., :4])), 1)) / np.pi
    done, left = share * np.sinc(share * half), (1 - share) * np.sinc((1 - share) * half)
    rotation = quat.blend(start[..., :4], end[..., :4], done / (done + left))
    return rigid.make(rotation, rigid.blend(start, end, share)[..., 4:])


def _poses_at(times: Array, poses: Array, at: Array) -> Array:
    place = np.interp(at, times, np.arange(len(times)))
    before = np.minimum(place.astype(int), len(times) - 2)
    return rigid.blend(poses[before], poses[before + 1], (place - before)[:, None])


def _is_near(places: Array, others: Array, distance: float) -> Array:
    """Whether any of the sorted `others` is within `distance` of each place."""
    return others.searchsorted(places - distance) < others.searchsorted(places + distance)


def _is_met(times: Array, rate: int) -> bool:
    """Whether sampling at `rate` loses no key. The key that leads up to a step is always lost."""
    return bool(np.diff(times).all() and np.abs(times * rate - (times * rate).round()).max() < _NEAREST_KEYS)
