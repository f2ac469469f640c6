"""The tree as it ships: the zip, the wheel, the launchers, and the script that judges CI."""

import ast
import json
import os
import re
import shutil
import subprocess
import sys
import tomllib
import zipfile
from pathlib import Path

import pytest

CHECKOUT = Path(__file__).resolve().parents[1]
MANIFEST = tomllib.loads((CHECKOUT / "blender_manifest.toml").read_text(encoding="utf-8"))
PROJECT = tomllib.loads((CHECKOUT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
BLENDER_MODULES = {
    "addon_utils", "bl_math", "bl_ui", "blf", "bmesh", "bpy", "bpy_extras", "gpu", "gpu_extras", "idprop",
    "io_scene_fbx", "mathutils", "nodeitems_utils",
}  # fmt: skip


def run(*command, **options):
    return subprocess.run(command, capture_output=True, text=True, timeout=300, check=False, **options)


def sources(tree):
    files = [file for folder in ("addon", "runtime") for file in (tree / folder).rglob("*") if file.is_file()]
    names = {file.relative_to(tree).as_posix() for file in files if file.suffix != ".pyc"}
    return names | {"__init__.py", "blender_manifest.toml"}


def absolute_imports(folder):
    """The top-level names that the modules in `folder` import, less the standard library's."""
    names = set()
    for file in (CHECKOUT / folder).rglob("*.py"):
        for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import):
                names |= {alias.name for alias in node.names}
            elif isinstance(node, ast.ImportFrom) and node.level == 0:
                names.add(node.module)
    return {name.partition(".")[0] for name in names} - sys.stdlib_module_names


@pytest.fixture
def tree(tmp_path):
    """A copy of the checkout under an awkward name, with a new sub-package, bytecode and a stray file."""
    copy = tmp_path / "foot fall-1.0"
    for folder in ("addon", "runtime", "scripts"):
        shutil.copytree(CHECKOUT / folder, copy / folder, ignore=shutil.ignore_patterns("__pycache__"))
    for file in ("__init__.py", "blender_manifest.toml", "pyproject.toml", "LICENSE", "README.md"):
        if (CHECKOUT / file).exists():
            shutil.copy(CHECKOUT / file, copy)
    for name in ("addon/new/__init__.py", "addon/new/data/a.toml", "addon/__pycache__/a.pyc", "wolf.glb"):
        (copy / name).parent.mkdir(parents=True, exist_ok=True)
        (copy / name).touch()
    return copy


def replace_cli(tree, body):
    shutil.rmtree(tree / "addon" / "cli", ignore_errors=True)
    (tree / "addon" / "cli.py").write_text(f"import json\ndef main(argv):\n    {body}\n")


def run_with_bpy(tree, source, *arguments):
    """Run the checkout's command line with `source` standing in for the bpy module."""
    (tree / "scripts" / "bpy.py").write_text(source)
    return run(sys.executable, tree / "scripts" / "headless.py", *arguments)


def test_the_extension_and_the_package_agree():
    assert (MANIFEST["id"], MANIFEST["version"]) == (PROJECT["name"], PROJECT["version"])
    assert MANIFEST["license"] == [f"SPDX:{PROJECT['license']}"]


@pytest.mark.parametrize("folder", ["runtime", "addon/authoring"])
def test_array_code_needs_only_numpy(folder):
    assert absolute_imports(folder) == {"numpy"}


@pytest.mark.parametrize("module", ["runtime/__init__.py", "addon/api.py"])
def test_every_public_name_is_in_the_reference(module):
    body = ast.parse((CHECKOUT / module).read_text(encoding="utf-8")).body
    exported = next(node.value for node in body if isinstance(node, ast.Assign) and node.targets[0].id == "__all__")
    reference = (CHECKOUT / "docs" / "api.md").read_text(encoding="utf-8")
    assert [name for name in ast.literal_eval(exported) if not re.search(rf"`(api\.)?{name}\b", reference)] == []


def test_the_addon_needs_only_what_blender_bundles():
    assert absolute_imports("addon") - BLENDER_MODULES == {"numpy"}


def test_a_script_that_uses_the_api_lets_blender_shut_down(tree, tmp_path):
    (tmp_path / "site").mkdir()
    (tmp_path / "site" / "footfall").symlink_to(tree)
    script = "import bpy; from footfall.addon import api; api.build_game_rig(api.add_sample('wolf'))"
    result = run(sys.executable, "-c", script, cwd=tmp_path / "site")
    assert (result.returncode, "Not freed" in result.stdout + result.stderr) == (0, False)


def test_nothing_that_ships_breaks_the_extension_platforms_rules():
    refused = re.compile(
        r"\b(threading|_thread|concurrent|multiprocessing|sys\.modules|sys\.path|TemporaryDirectory)\b"
    )
    assert [name for name in sources(CHECKOUT) if refused.search((CHECKOUT / name).read_text(encoding="utf-8"))] == []


def test_the_manuals_links_and_pictures_lead_somewhere():
    def anchors(page):
        titles = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.MULTILINE)
        return {"", *(re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles)}

    broken = []
    for page in (*CHECKOUT.glob("*.md"), *CHECKOUT.glob("docs/*.md")):
        for file, anchor in re.findall(r"\]\((?!http)([^)#\s]*)#?([^)\s]*)\)", page.read_text("utf-8")):
            target = page.parent / file if file else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append((page.name, file, anchor))
    assert broken == []


def test_what_a_game_ships_is_under_mit():
    engines = CHECKOUT / "addon/export/engines"
    for file in (*(CHECKOUT / "runtime").rglob("*.py"), *(engines / "scripts").iterdir(), *engines.rglob("*.gd")):
        assert file.read_text(encoding="utf-8").splitlines()[0].endswith("SPDX-License-Identifier: MIT"), file


def test_the_zip_is_valid_and_holds_the_source_and_nothing_else(tree):
    result = run(sys.executable, tree / "scripts" / "dev.py", "build")
    assert result.returncode == 0, result.stderr
    with zipfile.ZipFile(tree / "dist" / f"footfall-{MANIFEST['version']}.zip") as archive:
        files = {name for name in archive.namelist() if not name.endswith("/")}
    assert files == sources(tree) | {"LICENSE"}


def test_an_invalid_extension_is_not_built(tree):
    manifest = tree / "blender_manifest.toml"
    manifest.write_text(manifest.read_text().replace(MANIFEST["tagline"], "Ends in a full stop."))
    result = run(sys.executable, tree / "scripts" / "dev.py", "build")
    assert result.returncode == 1
    assert "tagline" in result.stderr
    assert not (tree / "dist").exists()


def test_the_wheel_holds_the_source_and_its_script_runs(tree, tmp_path):
    pytest.importorskip("setuptools", minversion="77")
    pip = [sys.executable, "-m", "pip"]
    built = run(*pip, "wheel", "--no-index", "--no-deps", "--no-build-isolation", "-w", tmp_path, tree)
    assert built.returncode == 0, built.stderr
    wheel = next(tmp_path.glob("*.whl"))
    with zipfile.ZipFile(wheel) as archive:
        files = {name for name in archive.namelist() if ".dist-info/" not in name}
    assert files == {f"footfall/{name}" for name in sources(tree)}

    site = tmp_path / "site"
    assert run(*pip, "install", "--no-index", "--no-deps", "--target", site, wheel).returncode == 0
    script = shutil.which("footfall", path=site / "bin")
    result = run(script, "inspect", "sample:wolf", "--json", env=os.environ | {"PYTHONPATH": str(site)})
    assert result.returncode == 0, result.stderr
    assert set(json.loads(result.stdout)["legs"]) == {"FL", "FR", "HL", "HR"}


@pytest.mark.parametrize(
    ("error", "cure"),
    [
        ("ModuleNotFoundError('No module named bpy', name='bpy')", ".[headless]"),
        ("ImportError('libXi.so.6: cannot open shared object file: No such file')", "libxi6"),
        ("ImportError('libodd.so.2: cannot open shared object file: No such file')", "search libodd.so.2"),
        ("ImportError('DLL load failed')", "DLL load failed"),
    ],
)
def test_a_blender_that_does_not_load_gets_one_message(tree, error, cure):
    result = run_with_bpy(tree, f"raise {error}", "demo")
    assert (result.returncode, result.stdout) == (2, "")
    assert len(result.stderr.splitlines()) == 1
    assert cure in result.stderr


@pytest.mark.skipif(os.name == "nt", reason="prints through the POSIX C library")
def test_what_blender_says_at_start_and_exit_stays_off_standard_output(tree):
    noisy = (
        "import atexit, ctypes, os, types\n"
        "app = types.SimpleNamespace(tempdir='')\n"
        "print('from Python'); os.write(1, b'unbuffered'); ctypes.CDLL(None).puts(b'from C')\n"
        "atexit.register(print, 'Blender quit')\n"
    )
    replace_cli(tree, "print(json.dumps(argv)); return 1")
    result = run_with_bpy(tree, noisy, "check", "a b.glb")
    assert (result.returncode, json.loads(result.stdout)) == (1, ["check", "a b.glb"])


@pytest.mark.parametrize(("body", "status"), [("return 0", 0), ("raise SystemExit(2)", 2), ("raise KeyError(7)", 70)])
def test_a_real_blender_passes_on_the_status_and_adds_no_output(tree, blender_executable, body, status):
    replace_cli(tree, f"print(json.dumps(argv)); {body}")
    script = tree / "scripts" / "headless.py"
    result = run(blender_executable, "-b", "--factory-startup", "--python", script, "--", "check", "--json")
    assert (result.returncode, json.loads(result.stdout)) == (status, ["check", "--json"])


def test_a_python_without_a_bpy_wheel_is_told_which_to_use(tree):
    pretend = "import runpy, sys; sys.version_info = (3, 12, 1); runpy.run_path('dev.py', run_name='__main__')"
    result = run(sys.executable, "-c", pretend, "demo", cwd=tree / "scripts")
    assert result.returncode == 2
    assert "3.11 or 3.13" in result.stderr
    assert not list(tree.glob(".venv*"))


@pytest.mark.parametrize(
    ("status", "cases", "verdict"),
    [
        ("0", [""], 0),
        ("1", [""], 1),
        ("0", None, 1),
        ("0", [], 1),
        ("0", ["", "<skipped/>"], 1),
        ("0", ["", "<error/>"], 1),
    ],
)
def test_ci_believes_a_job_only_with_its_report(tmp_path, status, cases, verdict):
    (tmp_path / "suite.status").write_text(status)
    if cases is not None:
        report = "".join(f"<testcase>{case}</testcase>" for case in cases)
        (tmp_path / "suite.xml").write_text(f"<testsuite>{report}</testsuite>")
    result = run(sys.executable, CHECKOUT / ".ci" / "verdict.py", tmp_path, "suite")
    assert (result.returncode, result.stderr) == (verdict, "")
