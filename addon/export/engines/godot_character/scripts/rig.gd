# SPDX-License-Identifier: MIT
extends RefCounted
## The state that the nodes of one animal share. Lengths are in the skeleton's space, and angles in radians.
##
## A gradient is a level vector: its dot product with an offset is the height gained over that offset.

const Leg := preload("leg.gd")

static var _count: int = 0

var data: Dictionary
var cache: Dictionary
var skeleton: Skeleton3D
var legs: Array[Leg] = []
## The bone that carries all the trunk.
var body: int
var hip_height: float
var body_length: float
var gravity: float
## The units of time and of speed that suit an animal of any size.
var beat: float
var unit_speed: float
## Metres in the world to one of the skeleton's.
var size: float = 1.0
## From 0 to 1, and different for each animal of a herd.
var spread: float = 0.0
var number: int = 0
var random: RandomNumberGenerator = RandomNumberGenerator.new()

# Orders. `move_asked` is 1 for an order to move since the last tick, and -1 for one to stop.
var ordered_speed: float = 0.0
var ordered_turn: float = 0.0
var move_asked: int = 0
var asked: PackedStringArray = []
var parameters: Dictionary = {}

# Motion. The graph's inputs read these by name.
var wanted_speed: float = 0.0
var speed: float = 0.0
var turn_rate: float = 0.0
var step_speed: float = 0.0
var turn_angle: float = 0.0
var face_angle: float = 0.0
var bend: float = 0.0
var lean: float = 0.0
var surge: float = 0.0
var slope_pitch: float = 0.0
var slope_roll: float = 0.0

var gradient: Vector3 = Vector3.ZERO
## How far the trunk has been turned to the slope.
var tilt: Basis = Basis.IDENTITY
var is_airborne: bool = false

## Counts physics ticks, and skips one when the animal is put elsewhere.
var tick: int = 2
## Seconds for the modifiers to advance by. It is 0 if the skeleton is updated twice in a tick.
var delta: float = 0.0
## From the last tick's space to this one's, and the turn in that.
var travel: Transform3D = Transform3D.IDENTITY
var travel_yaw: float = 0.0

var gait: String = ""
## By how much the stride is longer than the clip's, as a share.
var stretch: float = 0.0
var stand_share: float = 1.0
## Seconds since it last moved or turned.
var stood: float = INF
## Whether it has stopped for long enough to take its stance, and whether its feet have no step left to take.
var stands: bool = true
var is_settled: bool = true
## From 1 to 0, what is left of moving off.
var leaving: float = 1.0
var action_share: float = 0.0
## How far the body itself lies on the ground.
var resting: float = 0.0
## Whether an action holds the animal still.
var is_held: bool = false
var performing: PackedStringArray = []

var is_detailed: bool = true
var has_goals: bool = false
## Whether an end of the trunk may come down by more than the usual crouch.
var gives_way: bool = false


func set_up(facts: Dictionary, shared: Dictionary, bones: Skeleton3D, variation: int) -> void:
	data = facts
	cache = shared
	skeleton = bones
	var anatomy: Dictionary = data["body"]
	body = skeleton.find_bone(anatomy["trunk"])
	hip_height = anatomy["hip_height"]
	body_length = anatomy["body_length"]
	gravity = anatomy["gravity"]
	beat = sqrt(hip_height / gravity)
	unit_speed = sqrt(hip_height * gravity)
	for leg: Dictionary in anatomy["legs"]:
		legs.append(Leg.new(leg, skeleton))
	parameters.merge(data["parameters"])
	number = _count if variation < 0 else variation
	_count += 1
	spread = fposmod(number * 0.618034, 1.0)
	random.seed = number


## Move the whole trunk, by a transform of the skeleton's space.
func move_trunk(move: Transform3D) -> void:
	skeleton.set_bone_global_pose(body, move * skeleton.get_bone_global_pose(body))


## The number that an `input` of the graph has now.
func value(source: Variant) -> float:
	if source is not StringName:
		return source
	if source in parameters:
		return parameters[source]
	var found: Variant = get(source)
	return found if found else 0.0


## An input of the graph, ready for `value`: a number, or the name of a parameter, a value node or a motion value.
static func input(fact: Variant) -> Variant:
	if fact is String:
		return StringName(fact)
	return fact


## A critically damped spring, whose `state` is its value and its rate.
static func sprung(state: Vector2, goal: float, half_life: float, seconds: float) -> Vector2:
	if half_life <= 0.0:
		return Vector2(goal, 0.0)
	var stiffness: float = 1.678347 / half_life
	var gap: float = state.x - goal
	var pull: float = (state.y + gap * stiffness) * seconds
	var decay: float = exp(-stiffness * seconds)
	return Vector2(goal + (gap + pull) * decay, (state.y - pull * stiffness) * decay)
