"""Seeded random ONNX models, made of what the built-in rules match and of near misses."""

from __future__ import annotations

import contextlib

from . import arithmetic, control, layers, movement
from .builder import Builder, Rejected, Sample

STEPS = [*arithmetic.STEPS, *layers.STEPS, *movement.STEPS]
ATTEMPTS = 24


def random_sample(seed: int) -> Sample:
    """Each model draws on a few kinds of step only, so that these meet each other often."""
    g = Builder(seed)
    kinds = g.rng.sample(STEPS, g.rng.randint(2, 7))
    for _ in range(ATTEMPTS):
        step = g.rng.choice(STEPS if g.chance(0.15) else kinds)
        with contextlib.suppress(Rejected):
            g.attempt(control.nested(step) if g.chance(0.08) else step)
    return g.finish()
