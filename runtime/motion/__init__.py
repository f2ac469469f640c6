# SPDX-License-Identifier: MIT
"""Who moves the root: motion states, and the ground they move over."""
