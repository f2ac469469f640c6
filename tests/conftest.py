"""What every test shares: which `footfall` is tested, outside material, and a clean way out of bpy."""

import importlib
import importlib.util
import os
import pkgutil
import shutil
import sys
from pathlib import Path

import pytest

CHECKOUT = Path(__file__).resolve().parents[1]
EXTENSION = os.environ.get("FOOTFALL_TEST_EXTENSION")
EXIT_STATUS = pytest.StashKey[int]()


def use_installed_extension(name):
    """Make `footfall` and each of its modules another name for the extension that Blender has enabled."""
    if name not in sys.modules["bpy"].context.preferences.addons:
        raise pytest.UsageError(f"{name} is not enabled in this Blender")
    package = importlib.import_module(name)
    sys.modules["footfall"] = package
    for found in pkgutil.walk_packages(package.__path__, f"{name}."):
        sys.modules["footfall" + found.name.removeprefix(name)] = importlib.import_module(found.name)


def use_checkout():
    """Make `footfall` this checkout, whatever its folder is called and whatever else is installed."""
    spec = importlib.util.spec_from_file_location("footfall", CHECKOUT / "__init__.py")
    sys.modules["footfall"] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(sys.modules["footfall"])


def make_hypothesis_repeatable():
    from hypothesis import HealthCheck, settings

    settings.register_profile(
        "footfall",
        derandomize=True,
        database=None,
        deadline=None,
        max_examples=25,
        suppress_health_check=[HealthCheck.too_slow],
    )
    settings.load_profile("footfall")


# At once, since pytest reads the conftest of a folder named on the command line before it configures anything.
if not EXTENSION:
    use_checkout()


def pytest_configure(config):
    if EXTENSION:
        use_installed_extension(EXTENSION)
    # Blender's own Python may have pytest and nothing else.
    if importlib.util.find_spec("hypothesis"):
        make_hypothesis_repeatable()


def pytest_report_header():
    return f"footfall: {sys.modules['footfall'].__path__[0]}"


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_sessionfinish(session):
    result = yield
    session.config.stash[EXIT_STATUS] = int(session.exitstatus)
    return result


@pytest.hookimpl(trylast=True)
def pytest_unconfigure(config):
    """Leave before the interpreter shuts down, which the bpy module can turn into a crash or a hang."""
    if "bpy" in sys.modules and EXIT_STATUS in config.stash:
        sys.stdout.flush()
        sys.stderr.flush()
        os._exit(config.stash[EXIT_STATUS])


def unavailable(reason):
    """Skip on a developer's machine; fail in CI, where a skip would hide that nothing was tested."""
    if os.environ.get("CI") == "true":
        pytest.fail(reason, pytrace=False)
    pytest.skip(reason)


@pytest.fixture(scope="session")
def shared():
    """The folder of third-party rigs and independent measuring tools beside the checkout."""
    folder = CHECKOUT.parent / "shared"
    if not (folder / "rigs").is_dir():
        unavailable(f"needs the third-party rigs and tools in {folder}")
    return folder


@pytest.fixture(scope="session")
def node_readers():
    if EXTENSION and not shutil.which("node"):
        pytest.skip("this Blender has its own /usr, without Node.js; the runs on the bpy module do these tests")
    if not (shutil.which("node") and (CHECKOUT / "tests" / "readers" / "node_modules" / "three").is_dir()):
        unavailable("needs Node.js, and `npm ci` run in tests/readers, which `scripts/dev.py test` does")


@pytest.fixture(scope="session")
def fbx_reader():
    if not importlib.util.find_spec("ufbx"):
        unavailable("needs the ufbx package, from the `test` extra")


def program(name, what):
    """The one that the variable of that name in capitals gives, or else the one on the PATH."""
    found = shutil.which(os.environ.get(name.upper()) or name)
    if not found:
        unavailable(f"needs {what}: set {name.upper()}, or put `{name}` on the PATH")
    return Path(found)


@pytest.fixture(scope="session")
def blender_executable():
    return program("blender", "a Blender executable")


@pytest.fixture(scope="session")
def chromium():
    return program("chromium", "Chromium")


@pytest.fixture(scope="session")
def godot():
    return program("godot", "Godot 4")


@pytest.fixture(scope="session")
def mono():
    return program("mono", "Mono, with its compiler `mcs` and System.Web.Extensions")
