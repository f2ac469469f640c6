# SPDX-License-Identifier: MIT
extends Resource
## What the export knows of an animal: its anatomy, its clips' footfalls and events, and the tree's parameters.

@export_storage var data: Dictionary = {}
## What is worked out from the clips when the first animal of this kind appears.
var cache: Dictionary = {}
