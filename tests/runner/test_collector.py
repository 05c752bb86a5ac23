"""A verb collects cycles seldom, and leaves the caller's setting as it was."""

import gc

import pytest

import symlax
from symlax.runner.collector import NEW_OBJECTS, collecting_seldom


@pytest.mark.parametrize(("usual", "inside"), [(500, NEW_OBJECTS), (0, 0), (10**6, 10**6)])
def test_the_setting_comes_back(usual, inside):
    before = gc.get_threshold()
    gc.set_threshold(usual, 7)
    try:
        with collecting_seldom():
            assert gc.get_threshold()[0] == inside
        with pytest.raises(symlax.InputError):
            symlax.verify("u_t = ")
        assert gc.get_threshold()[:2] == (usual, 7)
    finally:
        gc.set_threshold(*before)
