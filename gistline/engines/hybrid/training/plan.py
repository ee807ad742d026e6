"""What an operator can choose about training. It is apart from the recipe so that `--help` need not load that."""

from typing import NamedTuple


class TrainingPlan(NamedTuple):
    epochs: int = 50
    hidden: int = 2000
    order: int = 3
    multiwords: int = 0
    synthetic: int = 120
    """Minutes of synthesised speech to add."""
