"""Making and deriving clips: arrays in, arrays out, no Blender.

In the order of the work:

- `samples` builds the sample animals, `detect` finds the parts of a rig, and `rig` lays out its game skeleton.
- Four packages make clips. `gaits` makes locomotion cycles from the anatomy and a footfall pattern. `behaviours`
  plays key poses from TOML: postures, attacks, deaths, and the rears and get-ups. `actions` makes all else from the
  anatomy: idles, jumps, and look, brace and slope poses. `variants` starts from an existing
  clip: grounded, mirrored, additive, split or hand-edited.
- They share `posing` (the body and the feet), `signals` (curves and smoothing) and `timing` (rates and root motion).
- `analysis` detects a clip's contacts and gait, `check` finds its faults, and `repair` mends them.
- `graph` wires clips into a graph, and `scenario` plays it over a course.
- `controls` takes a clip back to the animator's rig.
- `review`, `chart` and `gif` show clips as a web page, a footfall chart and an animated image.

The presets are in `data`, and `toml_text` reads and writes TOML.
"""
