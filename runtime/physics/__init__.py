# SPDX-License-Identifier: MIT
"""Bodies that fall, collide and are pushed: numpy only, deterministic, and batched over animals."""
