# SPDX-License-Identifier: MIT
"""Animation graphs: their data, how they compile, and how a tick evaluates them."""
