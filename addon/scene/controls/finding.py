"""Find the controls that drive each part of the animal, and the switches that they need."""

from contextlib import suppress

from bpy.types import Object, PoseBone

from ....runtime.anatomy import FEET
from ....runtime.errors import FootfallError
from ...authoring.controls.parts import LABELS, PARTS, ControlMap
from ..source.default_pose import owner_and_key
from .evaluator import RigEvaluator
from .probing import Control, Prober

_NEEDED = ("trunk", *FEET)


def find_controls(evaluator: RigEvaluator) -> ControlMap:
    """The bones that the animator would pose, with every leg that has an IK mode switched to it."""
    switches = _switches(evaluator.source)
    controls = _probe_all(evaluator)
    if flipped := _to_ik(evaluator, controls, switches):
        switches |= flipped
        controls = _probe_all(evaluator)
    names = {control.bone: evaluator.bones[control.bone].name for control in controls}
    parts = {part: [each for each in controls if each.part == part and not each.is_tweak] for part in PARTS}
    # Of several bones above the animal, only the lowest is needed.
    parts["root"] = sorted(parts["root"], key=lambda each: len(evaluator.bones[each.bone].parent_recursive))[-1:]
    tweaks = {names[control.bone] for control in controls if control.is_tweak}
    return ControlMap(
        {part: tuple(names[control.bone] for control in found) for part, found in parts.items()},
        {
            path: value
            for path, value in switches.items()
            if owner_and_key(evaluator.source, path)[0].name not in tweaks
        },
    )


def probe_chosen(evaluator: RigEvaluator, chosen: ControlMap) -> list[Control]:
    """Set the switches, and learn what each of the chosen controls does. Those that do nothing are left out."""
    name, cure = evaluator.source.name, "Choose its controls under Your Controls, or find them again."
    for path, value in chosen.switches.items():
        try:
            evaluator.set_switch(path, value)
        except (KeyError, ValueError):
            raise FootfallError(f"'{name}' no longer has the switch {path}. Find the controls again.") from None
    if lost := [bone for bones in chosen.parts.values() for bone in bones if bone not in evaluator.index]:
        raise FootfallError(f"'{name}' no longer has the control '{lost[0]}'. {cure}")
    prober = Prober(evaluator)
    probed = (prober.probe(evaluator.index[bone], part) for part, bones in chosen.parts.items() for bone in bones)
    controls = [control for control in probed if control and (control.turns.any() or control.shifts.any())]
    if part := _without_controls(controls):
        raise FootfallError(f"No control of '{name}' moves its {LABELS[part].lower()}. {cure}")
    return controls


def is_offered(bone: PoseBone) -> bool:
    """Whether the rigger meant `bone` to be posed, to judge by its being shown or given a shape."""
    collections = bone.bone.collections
    is_shown = not collections or any(collection.is_visible_effectively for collection in collections)
    return bone.custom_shape is not None or (is_shown and not (bone.bone.hide or getattr(bone, "hide", False)))


def _probe_all(evaluator: RigEvaluator) -> list[Control]:
    prober = Prober(evaluator)

    def probed(bones: list[int]) -> list[Control]:
        return list(filter(None, map(prober.probe, prober.effective(bones))))

    controls = probed([at for at, bone in enumerate(evaluator.bones) if is_offered(bone)])
    if _without_controls(controls):
        served = {control.part for control in controls}
        hidden = probed([at for at, bone in enumerate(evaluator.bones) if not is_offered(bone)])
        controls += [control for control in hidden if control.part not in served]
    return controls


def _without_controls(controls: list[Control]) -> str | None:
    served = {control.part for control in controls}
    return next((part for part in _NEEDED if part not in served), None)


def _switches(source: Object) -> dict[str, float]:
    """The rig's custom properties that drive its constraints, with their values."""
    drivers = source.animation_data.drivers if source.animation_data else ()
    targets = (
        target
        for curve in drivers
        if ".constraints[" in curve.data_path
        for variable in curve.driver.variables
        for target in variable.targets
        if variable.type == "SINGLE_PROP" and target.id == source and target.data_path.endswith('"]')
    )
    driven = {curve.data_path for curve in drivers}
    switches = {}
    for path in dict.fromkeys(target.data_path for target in targets if target.data_path not in driven):
        with suppress(ValueError, TypeError, KeyError):
            owner, key = owner_and_key(source, path)
            # A curve can only reach what belongs to the object itself.
            if owner.id_data == source:
                switches[path] = float(owner[key])
    return switches


def _to_ik(evaluator: RigEvaluator, controls: list[Control], switches: dict[str, float]) -> dict[str, float]:
    """Flip the switches that make a foot stay where it is when the body is lowered, and return them."""
    movers = [control for control in controls if control.part == "trunk" and control.shifts.all()]
    if not (movers and switches):
        return {}
    body, prober = max(movers, key=lambda control: control.reach).bone, Prober(evaluator)
    following, flipped = prober.fk_legs(body).sum(), {}
    for path, value in switches.items():
        for end in (0.0, 1.0):
            if following and 0 <= value <= 1 and end != value and path not in flipped:
                evaluator.set_switch(path, end)
                if (now := prober.fk_legs(body).sum()) < following:
                    following, flipped[path] = now, end
                else:
                    evaluator.set_switch(path, value)
    return flipped
