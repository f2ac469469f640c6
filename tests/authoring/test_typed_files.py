import pytest

from footfall.addon.authoring.toml_text import read_toml
from footfall.runtime import FootfallError
from footfall.runtime.parsing import keyed


def test_switches_may_have_capitals_and_text_keeps_its_own(tmp_path):
    lines = [
        "a = True # it's = TRUE",
        'b = "x = True \\" = False"',
        "c = {d=FALSE, e = 'y = True'}",
        'f = """\nz = True"""',
    ]
    (tmp_path / "é t.toml").write_bytes("\r\n".join(lines).encode("utf-8-sig"))
    assert read_toml(tmp_path / "é t.toml", "config") == {
        "a": True,
        "b": 'x = True " = False',
        "c": {"d": False, "e": "y = True"},
        "f": "z = True",
    }


@pytest.mark.parametrize(("data", "message"), [({"Sped": 1}, "mean 'speed'"), ({"speed": 1, "SPEED": 2}, "twice")])
def test_a_key_is_never_dropped_in_silence(data, message):
    with pytest.raises(FootfallError, match=message):
        keyed(data, ["speed", "stride"], "gait")
