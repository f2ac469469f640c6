"""The preview's cards: what the animal is doing, the keys, and its last footfalls. For `POST_PIXEL`."""

import bpy

from ....runtime import TICK_RATE
from ..control import keys
from ..control.history import contacts_of, footprints
from ..session import Session
from .cards import LINE, MARGIN, PADDING, TEXT, TITLE, Card, top_left
from .chart import Chart, draw_chart, lay_out
from .drawing import ACCENT, DIM, GREY, WHITE, Colour, text_width
from .marks import TRAIL, slip_colours
from .readings import method_of

CHART_SECONDS = 3

_BAR: Colour = (0.36, 0.62, 1.0, 1.0)
_RECORDING: Colour = (1.0, 0.42, 0.38, 1.0)
# In pixels, before Blender's interface scale.
_WIDTH, _NARROWEST_CHART = 244, 260
_MOST_WEIGHTS = 8


def draw_hud(session: Session) -> None:
    shown, scale = session.choices.overlays, bpy.context.preferences.system.ui_scale or 1
    left, top = top_left()
    ceiling = _draw_status(session, left, top)
    if "LEGEND" in shown:
        left = _draw_legend(session, left, ceiling, scale)
    if "CHART" in shown:
        _draw_footfalls(session, left, scale)


def _draw_status(session: Session, left: float, top: float) -> float:
    """Returns its lower edge."""
    run, shown, moment = session.driver.run, session.choices.overlays, session.driver.run.moment
    facts, has_title = _facts(session), bool({"STATE", "SPEED"} & shown)
    weights = list(moment.weights) if "WEIGHTS" in shown else []
    if len(weights) > _MOST_WEIGHTS:
        weights = sorted(weights, key=lambda row: not row[1])[:_MOST_WEIGHTS]
    lines = 1.4 * has_title + 1.8 * ("STATE" in shown) + len(facts) + len(weights) + 0.4 * bool(weights)
    if not lines:
        return top
    card = Card(left, top, _WIDTH, lines)
    if has_title:
        card.down(1.25)
        card.text(keys.words(moment.state) * ("STATE" in shown), WHITE, size=TITLE)
        card.figure(f"{moment.speed:.2f} m/s" * ("SPEED" in shown), WHITE, size=TITLE)
        card.down(0.15)
    if "STATE" in shown:
        mode, colour = _mode(session)
        card.down()
        card.text(mode, colour)
        card.figure(f"{run.tick / TICK_RATE:.2f} of {run.history.last / TICK_RATE:.2f} s", GREY)
        card.down(0.7)
        card.bar(run.playhead, colour)
        card.down(0.1)
    for label, value, colour in facts:
        card.down()
        card.text(label, DIM)
        card.figure(value, colour)
    card.down(0.4)
    for name, weight in weights:
        card.down()
        card.text(keys.words(name)[:18], GREY if weight else DIM)
        card.bar(weight, _BAR, at=_WIDTH / 2 - PADDING)
    return card.bottom


def _mode(session: Session) -> tuple[str, Colour]:
    driver, rate = session.driver, session.choices.rate
    slowed = f" at {rate:.0%}" if rate != 1 else ""
    if driver.script:
        return "Timeline", _BAR
    if driver.is_paused:
        return "Paused", ACCENT
    if driver.run.is_recording:
        return f"Recording{slowed}", _RECORDING
    return f"{'Replay' if driver.run.tick == driver.run.history.last else 'Review'}{slowed}", _BAR


def _facts(session: Session) -> list[tuple[str, str, Colour]]:
    driver, shown, facts = session.driver, session.choices.overlays, []
    if "STATE" in shown and session.scenery.is_uneven:
        facts.append(("Terrain method", keys.words(method_of(driver.herd) or "none"), GREY))
    if "STATE" in shown and session.lead.is_on_trial:
        facts.append(("Gaits", "On trial, not as exported", ACCENT))
    if "FOOTPRINTS" in shown:
        slip = max((mark.slip for mark in footprints(driver.run.history.before(driver.run.tick, TRAIL))), default=0.0)
        red, green, blue = slip_colours([slip])[0]
        centimetres = 100 * slip * session.lead.anatomy.body_length
        facts.append(("Worst footprint's slip", f"{centimetres:.1f} cm", (red, green, blue, 1.0)))
    if "TICK_TIME" in shown:
        label = f"Tick of {driver.crowd.count} animals" if driver.crowd.count > 1 else "Tick"
        facts.append((label, f"{1000 * driver.tick_time:.1f} ms", GREY))
    return facts


def _draw_legend(session: Session, left: float, ceiling: float, scale: float) -> float:
    """Returns its right edge. In a low viewport it keeps the first rows and the last, which says how to leave."""
    # Blender's Adjust Last Operation panel shares this corner.
    has_redo = any(region.type == "HUD" and region.height > 1 for region in bpy.context.area.regions)
    bottom = MARGIN + has_redo * LINE
    rows = keys.legend(session.driver, session.choices.hands_off)
    room = int((ceiling / scale - bottom - 2 * PADDING) / LINE)
    if not rows or room < 1:
        return left
    rows = [*rows[:-1][: room - 1], rows[-1]]
    column, texts = (max(text_width(text, TEXT * scale) for text in side) / scale for side in zip(*rows, strict=True))
    width = max(column + texts + 3 * PADDING, _WIDTH)
    card = Card(left, (bottom + len(rows) * LINE + 2 * PADDING - 4) * scale, width, len(rows))
    for key, text in rows:
        card.down()
        card.text(key, ACCENT)
        card.text(text, GREY, at=column + PADDING)
    return left + width * scale


def _draw_footfalls(session: Session, left: float, scale: float) -> None:
    run = session.driver.run
    moments, ticks = run.history.before(run.tick, CHART_SECONDS), CHART_SECONDS * TICK_RATE
    playhead = (len(moments) - 1) / ticks
    chart = Chart("Footfalls", contacts_of(moments, ticks), False, CHART_SECONDS, playhead, f"Last {CHART_SECONDS} s")
    layout = lay_out(chart, bpy.context, left)
    if layout.width > _NARROWEST_CHART * scale:
        draw_chart(chart, layout)
