from functools import partial
from pathlib import Path

import pytest

import symlax

SYSTEMS = Path(__file__).parents[1] / "systems"


@pytest.fixture
def file():
    return lambda name: next(SYSTEMS.glob(f"*/{name}.toml"))


@pytest.fixture
def discover():
    """A search that the clock cannot change."""
    return partial(symlax.discover, time_limit=None, starts=400_000, jobs=1)
