"""Style: the sliders that turn a gait pattern into a character."""

from dataclasses import dataclass, fields, replace

from ....runtime.parsing import setting
from .patterns import Pattern, within_ranges


@dataclass(frozen=True, kw_only=True)
class Style:
    """The defaults change nothing. A slider whose default is 1 scales; one whose default is 0 adds."""

    weight: float = setting(0.0, -1, 1, "From light and springy to heavy, with more sway and longer contacts")
    energy: float = setting(0.0, -1, 1, "From tired, with a low head and dragging feet, to proud and lively")
    crouch: float = setting(0.0, -0.3, 1, "How low the body is carried")
    step_height: float = setting(1.0, 0.3, 2.5, "How high the feet lift")
    stance_width: float = setting(1.0, 0.3, 2.5, "How far apart left and right feet land")
    bounce: float = setting(1.0, 0, 2.5, "How far hips and shoulders rise and fall")
    spine_flex: float = setting(1.0, 0, 2.5, "How far the back rounds and stretches")
    hip_sway: float = setting(1.0, 0, 2.5, "How far the pelvis swings and rolls with the legs")
    shoulder_travel: float = setting(1.0, 0, 2.5, "How far the shoulder blades slide over the chest")
    wrist_fold: float = setting(1.0, 0, 1.5, "How tightly the forelegs fold in the air")
    toe_roll: float = setting(1.0, 0, 1.5, "How far the heel lifts before the toe leaves the ground")
    head_height: float = setting(0.0, -1, 1, "How high the head is carried")
    head_nod: float = setting(1.0, 0, 4, "How far the head nods with the forelegs")
    tail_height: float = setting(0.0, -1, 1, "How high the tail is carried")
    tail_swing: float = setting(1.0, 0, 3, "How far the tail swings from side to side")

    def apply(self, pattern: Pattern) -> Pattern:
        heavy, lively = self.weight, self.energy
        lift = self.step_height * (1 + 0.4 * lively) * (1 - 0.15 * heavy)
        bounce = self.bounce * (1 + 0.3 * lively) * (1 + 0.25 * heavy)
        sway = self.hip_sway * (1 + 0.6 * heavy)
        values = {
            "stride": pattern.stride * (1 - 0.05 * heavy) * (1 + 0.04 * lively),
            "crouch": pattern.crouch + 0.3 * self.crouch + 0.025 * (heavy - lively),
            "track": pattern.track * self.stance_width * (1 + 0.25 * heavy),
            "fore_lift": pattern.fore_lift * lift,
            "hind_lift": pattern.hind_lift * lift,
            # Folding a leg lifts its foot, so a low step folds less.
            "wrist_fold": pattern.wrist_fold * self.wrist_fold * min(lift, 1.5) ** 0.5,
            "toe_roll": pattern.toe_roll * self.toe_roll,
            "shoulder_travel": pattern.shoulder_travel * self.shoulder_travel,
            "bob": pattern.bob * bounce,
            "spring": pattern.spring * bounce**2,
            "pitch": pattern.pitch * bounce**0.5,
            "flex": pattern.flex * self.spine_flex * (1 + 0.2 * lively),
            "pelvis_yaw": pattern.pelvis_yaw * sway,
            "pelvis_roll": pattern.pelvis_roll * sway,
            "sway": pattern.sway * sway,
            "neck_drop": pattern.neck_drop - 35 * self.head_height - 16 * lively + 5 * heavy + 15 * self.crouch,
            "head_nod": (pattern.head_nod + 2.5 * max(heavy, 0)) * self.head_nod,
            "tail_raise": pattern.tail_raise + self.tail_height + 0.35 * lively,
            "tail_swing": pattern.tail_swing * self.tail_swing * (1 + 0.4 * lively),
        }
        return replace(pattern, **within_ranges(Pattern, values))

    def then(self, other: "Style") -> "Style":
        """One style that does about what this one and `other` do in turn."""
        values = {}
        for item in fields(Style):
            mine, theirs = getattr(self, item.name), getattr(other, item.name)
            values[item.name] = mine * theirs if item.default == 1 else mine + theirs
        return Style(**within_ranges(Style, values))
