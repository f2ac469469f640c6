# SPDX-License-Identifier: MIT
extends "modifier.gd"
## Lowers the chest and the hips until the legs reach their goals: at once for a planted foot, and ahead of time for
## one that is about to land.

## Sines: a leg is never asked to lie flatter than this.
const FLATTEST: float = 0.35
const STRAIGHTEST: float = 0.995
## The cosine of the fold beyond which the trunk rises again.
const DEEPEST_FOLD: float = -0.5
## In hip heights: a foot that is lifted this high no longer pulls the trunk down.
const NO_PULL: float = 0.08
## In beats: the time constants with which an end comes down, goes back up, and follows uneven footholds.
const HASTE: float = 0.1
const RECOVERY: float = 0.6
const LAG: float = 0.25
## The share by which an end follows footholds above the animal's plane.
const RISE: float = 0.6

## The most that an end of the trunk comes down on level ground, in hip heights.
@export_range(0, 0.5, 0.01) var crouch: float = 0.1
## The same on uneven ground, and while the animal starts or stops.
@export_range(0, 0.8, 0.01) var most: float = 0.35
## On a slope, the share of its full length to which a leg is stretched.
@export_range(0.5, 1, 0.01) var extension: float = 0.96

# For the chest and the hips, each after one filter and after two: the drop for the footholds, and for the legs.
var _sagging: Vector2
var _sag: Vector2
var _leading: Vector2
var _extra: Vector2
## Where each leg hangs from.
var _tops: PackedVector3Array = [Vector3.ZERO, Vector3.ZERO, Vector3.ZERO, Vector3.ZERO]


func _restart() -> void:
	_sagging = Vector2.ZERO
	_sag = Vector2.ZERO
	_leading = Vector2.ZERO
	_extra = Vector2.ZERO


func _modify(delta: float) -> void:
	var height: float = rig.hip_height
	var limit: float = (maxf(most, crouch) if rig.gives_way else crouch) * height
	var quick: float = exp(-delta / (HASTE * rig.beat))
	var kept: float = exp(-delta / (LAG * rig.beat))
	var stretched: float = lerpf(STRAIGHTEST, minf(extension, STRAIGHTEST), minf(10.0 * rig.gradient.length(), 1.0))
	var drops: Vector2 = Vector2.ZERO
	var legs: Array[Leg] = rig.legs
	for end: int in 2:
		var lower: float = maxf(legs[2 * end].sag, legs[2 * end + 1].sag)
		_sagging[end] = lerpf(maxf(lower, RISE * lower), _sagging[end], kept)
		_sag[end] = lerpf(_sagging[end], _sag[end], kept)
		var drop: float = legs[2 * end].drop + minf(_sag[end], most * height)
		var now: float = -INF
		var soon: float = 0.0
		var ceiling: float = INF
		for at: int in range(2 * end, 2 * end + 2):
			var leg: Leg = legs[at]
			leg.measure()
			leg.extension = stretched
			_tops[at] = leg.top.origin
			var wanted: Vector3 = leg.aim.origin - _tops[at]
			var squares: float = leg.squares
			var product: float = leg.product
			var posed: float = (leg.first + leg.second).length_squared()
			var reach: float = maxf(posed, (squares + product) * stretched * stretched)
			var upright: float = reach - Vector2(wanted.x, wanted.z).length_squared()
			var need: float = -wanted.y - sqrt(maxf(upright, FLATTEST * FLATTEST * reach)) - drop
			var pull: float = 1.0 - smoothstep(0.0, NO_PULL * height, leg.lift)
			now = maxf(now, minf(need, limit) + (pull - 1.0) * limit)
			soon = maxf(soon, minf(need * pull, limit))
			if leg.last_folding > 0:
				var room: float = wanted.length() - sqrt(minf(posed, absf(squares + product * DEEPEST_FOLD)))
				ceiling = minf(ceiling, room - drop + (1.0 - pull) * height)
		ceiling = maxf(ceiling, -limit)
		var goal: float = maxf(minf(soon, ceiling), now)
		var is_urgent: bool = goal > _leading[end] or ceiling < _leading[end]
		_leading[end] = lerpf(goal, _leading[end], quick if is_urgent else exp(-delta / (RECOVERY * rig.beat)))
		_extra[end] = maxf(lerpf(_leading[end], _extra[end], quick), now)
		drops[end] = minf(drop + _extra[end], maxf(limit, drop))
	drops *= 1.0 - rig.resting
	if drops.length() > 1e-4 * height:
		_lower(drops)


## The steeper the trunk stands, the more both ends drop together.
func _lower(drops: Vector2) -> void:
	var chest: Vector3 = (_tops[0] + _tops[1]) / 2.0
	var hips: Vector3 = (_tops[2] + _tops[3]) / 2.0
	var axis: Vector3 = chest - hips
	var span: float = maxf(axis.length(), 1e-9)
	var sine: float = axis.y / span
	drops = drops.lerp(Vector2.ONE * maxf(drops.x, drops.y), sine * sine)
	var highest: float = maxf(absf(sine), 0.98)
	var pitch: float = asin(clampf(sine + (drops.y - drops.x) / span, -highest, highest)) - asin(sine)
	var right: Vector3 = axis.cross(Vector3.UP)
	var turn: Basis = Basis(right.normalized(), pitch) if right.length() > 1e-3 * span else Basis.IDENTITY
	var middle: Vector3 = (chest + hips) / 2.0
	var move: Transform3D = Transform3D(turn, middle - turn * middle + Vector3.DOWN * ((drops.x + drops.y) / 2.0))
	rig.move_trunk(move)
	var is_whole: bool = get_influence() == 1.0
	for leg: Leg in rig.legs:
		if is_whole:
			leg.carry(move)
		else:
			leg.is_measured = false
