"""Analysing a clip from its poses alone: contacts, speed, strides and gait."""

from .report import Analysis, analyse, summarise

__all__ = ["Analysis", "analyse", "summarise"]
