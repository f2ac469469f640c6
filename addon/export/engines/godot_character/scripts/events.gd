# SPDX-License-Identifier: MIT
extends RefCounted
## Collects the markers that clips pass. Two clips in a blend may mark one moment, which then counts once.

## The names that are yet to be signalled.
var fired: PackedStringArray = []
var time: float = 0.0

var _clips: Dictionary
## For each name: when it last fired, and in which clip.
var _last: Dictionary = {}


func _init(clips: Dictionary) -> void:
	_clips = clips


## A clip has played from the phase `before` to `after`, which passes 1 round a loop. A name that another clip has
## fired within the last `echo` seconds is passed over.
func play(clip: String, before: float, after: float, echo: float = 0.0) -> void:
	var facts: Dictionary = _clips[clip]
	for mark: Array in facts["events"]:
		var phase: float = mark[0]
		if facts["loops"]:
			phase += ceilf(before - phase)
		if phase < before or phase >= after:
			continue
		var last: Array = _last.get(mark[1], [-INF, clip])
		if last[1] == clip or time - last[0] >= echo:
			_last[mark[1]] = [time, clip]
			fired.append(mark[1])
