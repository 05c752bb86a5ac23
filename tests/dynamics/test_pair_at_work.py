from pathlib import Path

import numpy as np
import pytest
import sympy as sp
from scipy.special import ellipj, ellipk

import symlax
from symlax.errors import InputError

SYSTEMS = Path(__file__).parents[1] / "systems"
KDV, NLS = SYSTEMS / "field" / "kdv.toml", SYSTEMS / "field" / "nls.toml"
# Akhmediev's breather, which changes its shape: a travelling wave would pass with any A_x.
BREATHER = "exp({i}*2*t)*(1 - (cosh(2*t) + {i}*sinh(2*t))/(cosh(2*t) - cos(sqrt(2)*x)/sqrt(2)))"
FIELDS = {"q": BREATHER.format(i="I"), "r": BREATHER.format(i="(-I)")}


@pytest.mark.parametrize(
    "name", ["toda-periodic-3", "henon-heiles-kdv5", "neumann", "calogero-moser-3"]
)
def test_eigenvalues_stay_flat_while_the_entries_move(name):
    result = symlax.spectrum(SYSTEMS / "mechanics" / f"{name}.toml", lam=[0.7, 2j], time=5)
    assert result.drift < 1e-9
    assert result.motion > 1e-2


def test_the_eigenvalues_of_a_wrong_pair_move(cli):
    path = SYSTEMS / "mechanics" / "wrong-henon-heiles-off-family.toml"
    assert cli("spectrum", path, "--time", 2, "--json").json["drift"] > 1e-4


def test_the_monodromy_of_a_breather_has_a_constant_trace(cli, tmp_path):
    fields = [part for name, text in FIELDS.items() for part in ("--solution", f"{name}={text}")]
    saved, picture = tmp_path / "m.json", tmp_path / "m.pdf"
    options = [
        "--period",
        "sqrt(2)*pi",
        "--lam",
        "0.3, 1/2 + I/2",
        "--out",
        saved,
        "--plot",
        picture,
    ]
    out = cli("monodromy", NLS, *fields, *options)
    result = symlax.load(saved)
    assert "meets the equations" in " ".join(out.out.split()) and picture.exists()
    assert result.drift < 1e-9 and result.motion > 0.5
    # It shares its spectrum with the plane wave that it grows out of.
    expected = 2 * np.cos(np.sqrt(2) * np.pi * np.sqrt(1 + np.array(result.lams) ** 2))
    np.testing.assert_allclose(result.traces[:, 0], expected, atol=1e-9)


def test_off_a_solution_the_trace_moves_and_the_result_says_why():
    x, t = sp.symbols("x t")
    result = symlax.monodromy(KDV, {"u": (1 + t) * sp.cos(x)}, 2 * sp.pi, times=[0, 1])
    assert result.drift > 1e-2
    assert "not a solution" in result.note
    assert "not periodic" in symlax.monodromy(KDV, {"u": "2*sech(x - 4*t)**2"}, 3, times=0).note


def test_samples_of_a_cnoidal_wave_have_their_band_edges():
    m, times = 0.6, np.array([0, 0.3])
    x = np.arange(48) * 2 * ellipk(m) / 48
    wave = 2 * m * ellipj(x - 4 * (2 * m - 1) * times[:, None], m)[1] ** 2
    # The band edges of Lamé's equation, with the solutions dn, cn and sn.
    result = symlax.monodromy(
        KDV, {"u": wave}, 2 * ellipk(m), lam=[m, 2 * m - 1, m - 1], times=times
    )
    np.testing.assert_allclose(result.traces, [[2, 2], [-2, -2], [-2, -2]], atol=1e-8)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: symlax.spectrum(KDV), "use 'monodromy'"),
        (lambda: symlax.spectrum(SYSTEMS / "mechanics" / "euler-top.toml", lam=0), "singular"),
        (lambda: symlax.monodromy(NLS, {"q": "exp(2*I*t)"}, 1), "lacks r"),
        (lambda: symlax.monodromy(KDV, {"v": "x"}, 1), "no field 'v'"),
        (lambda: symlax.monodromy(KDV, {"u": np.ones((3, 8))}, 1), "a row for each of 21"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(InputError, match=message):
        call()
