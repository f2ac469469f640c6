import json
from dataclasses import replace

import pytest
from synthetic_rigs import KINDS

from footfall.addon.authoring.detect import detect
from footfall.addon.authoring.rig.mapping import Mapping, check
from footfall.runtime.errors import FootfallError

SURVEY = KINDS["girdles"].survey()


@pytest.fixture(scope="module")
def mapping():
    return replace(detect(SURVEY), stance=("Idle", 3.5), doubts=("Unsure.",))


def test_json_round_trip(mapping):
    assert Mapping.from_json(json.loads(json.dumps(mapping.to_json()))) == mapping


def test_leg_bones_run_from_top_to_toe(mapping):
    leg = mapping.legs[0]
    assert replace(leg, toes=("toe",)).bones == ("FL0", "FL1", "FL2", "FL3", "toe")
    assert replace(leg, foot=None).bones == ("FL0", "FL1", "FL2")


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda data: data.update(version=2), "newer Footfall"),
        (lambda data: data.pop("version"), "no version"),
        (lambda data: data.update(wings=[]), "no setting 'wings'"),
        (lambda data: data.pop("spine"), "needs the setting 'spine'"),
        (lambda data: data.update(spine="back0"), "'spine' must be a list"),
        (lambda data: data.update(head=3), "'head' must be"),
        (lambda data: data.update(stance=["Idle"]), "'stance' must be"),
        (lambda data: data.update(danglers=3), "'danglers' must be"),
        (lambda data: data.update(legs=[]), "'legs' must be a table"),
        (lambda data: data["legs"].pop("HR"), "needs all of FL, FR, HL, HR"),
        (lambda data: data["legs"]["FL"].update(knee_forward="yes"), "true or false"),
    ],
)
def test_damaged_data_is_explained(mapping, damage, message):
    data = mapping.to_json()
    damage(data)
    with pytest.raises(FootfallError, match=f"^My preset.*{message}"):
        Mapping.from_json(data, "My preset")


@pytest.mark.parametrize("data", [None, [], "text", 1])
def test_other_json_is_refused(data):
    with pytest.raises(FootfallError, match="cannot be read"):
        Mapping.from_json(data)


def test_a_renamed_bone_is_named_with_its_likely_new_name(mapping):
    names = tuple(name.replace("nape1", "nape_1") for name in SURVEY.names)
    with pytest.raises(FootfallError, match=r"no bone 'nape1'.*neck.*Did you mean 'nape_1'"):
        check(mapping, replace(SURVEY, names=names))


@pytest.mark.parametrize(
    ("change", "message"),
    [({"head": "FL3"}, "'FL3'.*twice.*FL leg.*head"), ({"spine": ()}, "no spine"), ({"legs": ()}, "needs four")],
)
def test_an_impossible_animal_is_refused(mapping, change, message):
    with pytest.raises(FootfallError, match=message):
        check(replace(mapping, **change), SURVEY)


@pytest.mark.parametrize(
    ("change", "message"), [({"segments": ()}, "one to four"), ({"foot": None, "toes": ("FL3",)}, "no foot")]
)
def test_an_impossible_leg_is_refused(mapping, change, message):
    legs = (replace(mapping.legs[0], **change), *mapping.legs[1:])
    with pytest.raises(FootfallError, match=f"FL leg.*{message}"):
        check(replace(mapping, legs=legs), SURVEY)
