# SPDX-License-Identifier: MIT
"""The foot solver. Authoring uses it with frames as the batch, and the graph with animals as the batch.

1. `goals`: each pose comes with a goal for each foot. Graph nodes change the goals, never the legs.
2. `trunk`: the chest and the hips come down until the legs can reach their goals.
3. `legs`: each leg is solved to its goal.

`solver` runs steps 2 and 3 on one forward-kinematics pass. `footholds` plans steps on uneven ground.
"""
