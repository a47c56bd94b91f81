"""How hard to look."""

from enum import IntEnum


class Effort(IntEnum):
    """Each effort includes the ones before it."""

    GLANCE = 0  # a few generic points, before the prover runs
    CONFIRM = 1  # the independent check of a proved claim
    THOROUGH = 2  # no proof: look everywhere that errors hide
