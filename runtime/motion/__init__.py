# SPDX-License-Identifier: MIT
"""Moving the root: motion states, steering, grounds and the collider."""
