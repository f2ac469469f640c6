"""Finding what a viewer would notice in a set of clips."""

from .findings import KINDS, Finding, Limits
from .sets import blend_findings, implied_blend_spaces, implied_transitions, transition_findings
from .single import clip_findings, ragdoll_findings

__all__ = [
    "KINDS",
    "Finding",
    "Limits",
    "blend_findings",
    "clip_findings",
    "implied_blend_spaces",
    "implied_transitions",
    "ragdoll_findings",
    "transition_findings",
]
