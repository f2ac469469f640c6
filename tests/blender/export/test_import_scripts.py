"""The Unity and Unreal scripts against stand-ins for those engines, and what every script says of its licence."""

import json
import runpy
import subprocess
import sys
from unittest.mock import MagicMock

import numpy as np
import pytest
from export_kit import READERS, add_clip, built, sidecar_of

from footfall.addon import api
from footfall.addon.export import ENGINES
from footfall.addon.export.engines.import_scripts import script_text

TROT = {"gait": "trot", "velocity": (0, -2), "contacts": (((0.0, 0.4),), ((0.5, 0.9),), ((0.5, 0.9),), ((0.0, 0.4),))}


@pytest.mark.parametrize("engine", ENGINES)
def test_a_script_carries_the_mit_notice(tmp_path, engine):
    text = script_text(tmp_path / ENGINES[engine].script)
    assert text.splitlines()[0].endswith("SPDX-License-Identifier: MIT")
    assert "Permission is hereby granted" in text and "GPL" not in text


def test_an_edited_script_is_kept_and_an_unedited_one_stays_the_same(tmp_path):
    rig, script = built(), tmp_path / "FootfallImporter.cs"
    api.export(rig.object, tmp_path / "a.fbx", engine="unity", import_script=True)
    first = script.read_text()
    assert api.export(rig.object, tmp_path / "b.fbx", engine="unity", import_script=True)["notes"] == list(rig.notes)
    script.write_text(first + "// mine")
    notes = api.export(rig.object, tmp_path / "b.fbx", engine="unity", import_script=True)["notes"]
    assert (script.read_text(), script.with_suffix(".cs1").read_text()) == (first, first + "// mine")
    assert "FootfallImporter.cs1" in notes[-1]


@pytest.mark.slow
def test_unity_merges_with_the_users_work_and_two_copies_compile(mono, tmp_path):
    rig = built()
    add_clip(rig, "trot", 10, events=((0.8, "bark"),), **TROT)
    add_clip(rig, "nod", 4)
    for folder in ("a", "b"):
        api.export(rig.object, tmp_path / folder / "dog.fbx", engine="unity", collider=True)
    sources, program = [*tmp_path.rglob("*.cs"), READERS / "UnityStandIn.cs"], tmp_path / "unity.exe"
    subprocess.run(["mcs", "-d:UNITY_EDITOR", "-r:System.Web.Extensions", f"-out:{program}", *sources], check=True)

    def imported(importer, **lengths):
        takes = [{"name": name, "takeName": name, "lastFrame": frames} for name, frames in lengths.items()]
        asked = json.dumps(importer | {"defaultClipAnimations": takes})
        answer = json.loads(
            subprocess.check_output([mono, program, tmp_path / "a" / "dog.fbx"], input=asked, text=True)
        )
        return (
            answer["importer"],
            {clip["name"]: clip for clip in answer["importer"]["clipAnimations"]},
            answer["model"],
        )

    def events(clip):
        return [
            (each["stringParameter"], round(each["time"], 3))
            for each in clip["events"]
            if "_" not in each["stringParameter"]
        ]

    importer, clips, model = imported({}, trot=10, nod=4)
    assert (list(clips), clips["trot"]["loopTime"], len(clips["trot"]["events"])) == (["trot", "nod"], True, 9)
    (collider,), vertices = (
        model["components"],
        np.array(sidecar_of(tmp_path / "a" / "dog.fbx")["collider"]["vertices"]),
    )
    points = [[-point["x"], -point["z"], point["y"]] for point in collider["sharedMesh"]["vertices"]]
    assert collider["convex"] and np.allclose(points, vertices, atol=1e-5)

    trot = clips["trot"] | {"loopTime": False, "curves": [{"name": "dust"}], "maskSource": {"name": "legs"}}
    trot["events"].append({"functionName": "FootfallEvent", "stringParameter": "mine", "time": 0.1})
    part = {"name": "end", "takeName": "trot", "firstFrame": 10, "lastFrame": 20}
    importer, clips, _ = imported(
        importer | {"clipAnimations": [trot, part], "animationCompression": 1}, trot=20, nod=4
    )
    assert (list(clips), importer["animationCompression"]) == (["trot", "end"], 1)
    kept = [clips["trot"][key] for key in ("lastFrame", "loopTime", "curves", "maskSource")]
    assert kept == [20, False, [{"name": "dust"}], {"name": "legs"}]
    assert (events(clips["trot"]), events(clips["end"])) == ([("mine", 0.1), ("bark", 0.8)], [("bark", 0.6)])


@pytest.mark.slow
def test_unreal_gets_notifies_fresh_settings_and_a_static_collider(tmp_path, monkeypatch, ufbx):
    rig = built()
    add_clip(rig, "trot", 10, events=((0.8, "big bark!"),), **TROT)
    path = tmp_path / "dog.fbx"
    written = api.export(rig.object, path, engine="unreal", import_script=True, collider=True)
    assert "dog_collider.fbx" in written["beside"] and b"UCX_" not in path.read_bytes()
    assert sorted(ufbx(tmp_path / "dog_collider.fbx").names) == ["Dog_collider", "UCX_Dog_collider_00"]

    unreal, kinds = MagicMock(), ("SkeletalMesh", "StaticMesh", "AnimSequence")
    for kind in kinds:
        setattr(unreal, kind, type(kind, (), {"skeleton": None, "set_editor_properties": MagicMock()}))
    unreal.AssetImportTask().imported_object_paths = kinds
    unreal.load_asset = lambda kind: getattr(unreal, kind)()
    unreal.EditorAssetLibrary.load_blueprint_class = str
    library = unreal.AnimationLibrary
    library.get_sequence_length.return_value = 1.0
    monkeypatch.setitem(sys.modules, "unreal", unreal)
    runpy.run_path(str(tmp_path / "footfall_unreal.py"))["main"](path, "/Game/Dog")

    tasks = [call.args[0] for call in unreal.AssetImportTask().set_editor_properties.call_args_list]
    assert [task["replace_existing_settings"] for task in tasks] == [True] * 3
    notifies = [call.args[1:] for call in library.add_animation_notify_event.call_args_list]
    assert len(notifies) == 9 and ("Footfall", 0.8, "/Game/Dog/Notifies/AnimNotify_big_bark_") in notifies
    assert library.remove_animation_notify_events_by_track.call_args.args[1] == "Footfall"
    settings = unreal.AnimSequence.set_editor_properties.call_args.args[0]
    assert settings["additive_anim_type"] is unreal.AdditiveAnimationType.AAT_NONE
