# SPDX-License-Identifier: MIT
extends StaticBody3D
## Rolling hills with a rim, made to suit the size of an animal.

const CELLS: int = 120
const GRASS: Color = Color(0.3, 0.42, 0.2)
const DRY: Color = Color(0.52, 0.5, 0.28)

## Metres across one cell.
var cell: float = 0.6


func height_at(x: float, z: float) -> float:
	var at: Vector2 = Vector2(x, z) / cell
	var rolling: float = 1.7 * sin(0.16 * at.x + 0.5) * cos(0.13 * at.y) + 0.5 * sin(0.31 * at.y + 0.2 * at.x)
	var rim: float = maxf(at.length() - 0.42 * CELLS, 0.0)
	return cell * (rolling + minf(0.25 * rim * rim, 5.0))


func _ready() -> void:
	var surface: SurfaceTool = SurfaceTool.new()
	surface.begin(Mesh.PRIMITIVE_TRIANGLES)
	for row: int in CELLS + 1:
		for column: int in CELLS + 1:
			var at: Vector2 = (Vector2(column, row) - Vector2.ONE * (CELLS / 2.0)) * cell
			var height: float = height_at(at.x, at.y)
			var patch: float = fposmod(sin(column * 12.99 + row * 78.23) * 437.6, 0.35)
			surface.set_color(GRASS.lerp(DRY, clampf(0.2 + 0.12 * height / cell + patch, 0.0, 1.0)))
			surface.add_vertex(Vector3(at.x, height, at.y))
	for row: int in CELLS:
		for column: int in CELLS:
			for corner: int in [0, 1, CELLS + 1, 1, CELLS + 2, CELLS + 1]:
				surface.add_index(row * (CELLS + 1) + column + corner)
	surface.generate_normals()
	var material: StandardMaterial3D = StandardMaterial3D.new()
	material.vertex_color_use_as_albedo = true
	material.vertex_color_is_srgb = true
	var land: MeshInstance3D = MeshInstance3D.new()
	land.mesh = surface.commit()
	land.material_override = material
	land.cast_shadow = GeometryInstance3D.SHADOW_CASTING_SETTING_OFF
	add_child(land)
	var shape: CollisionShape3D = CollisionShape3D.new()
	shape.shape = land.mesh.create_trimesh_shape()
	add_child(shape)
