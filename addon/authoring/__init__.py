"""Making and deriving clips: arrays in, arrays out, no Blender.

In the order of the work:

- `samples` builds the sample animals, `detect` finds the parts of a rig, and `rigging` lays out its game skeleton.
- `gait` and `generated` make clips from the anatomy, and `derived` from other clips. All use `tools`.
- `analysis`, `check` and `repair` understand, judge and mend clips, and `review` shows them on a page.
- `graph` wires clips into a graph, and `scenario` plays it over a course.
- `controls` takes a clip back to the animator's rig.

The presets are in `data`.
"""
