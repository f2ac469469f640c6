"""The keyboard of the preview, in Blender's names for its events."""

from .driver import Control, Driver

CONTROLS: dict[str, Control] = {
    "W": "faster",
    "UP_ARROW": "faster",
    "S": "slower",
    "DOWN_ARROW": "slower",
    "A": "left",
    "LEFT_ARROW": "left",
    "D": "right",
    "RIGHT_ARROW": "right",
}
GAIT_KEYS = ("ONE", "TWO", "THREE", "FOUR", "FIVE", "SIX", "SEVEN", "EIGHT", "NINE")
STOP, LEAVE = "SPACE", "ESC"


def press(driver: Driver, key: str) -> bool:
    """Act on a key, and return whether it is one of the preview's."""
    if key in CONTROLS:
        driver.press(CONTROLS[key])
    elif key in GAIT_KEYS:
        driver.choose_gait(GAIT_KEYS.index(key))
    elif key == STOP:
        driver.stop()
    else:
        return False
    return True


def release(driver: Driver, key: str) -> None:
    if key in CONTROLS:
        driver.release(CONTROLS[key])


def legend(driver: Driver) -> list[tuple[str, str]]:
    """`(keys, what they do)`."""
    gaits = driver.gaits[: len(GAIT_KEYS)]
    return [
        ("W  S", "Faster, slower"),
        ("A  D", "Steer"),
        *((str(number), gait.replace("_", " ").capitalize()) for number, gait in enumerate(gaits, 1)),
        ("Space", "Stop"),
        ("Esc", "Leave the preview"),
    ]
