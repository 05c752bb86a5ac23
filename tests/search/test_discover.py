import pickle
import random
import runpy
import tomllib
from pathlib import Path

import pytest
import sympy as sp

import symlax
from symlax import InputError, lam
from symlax.solving import tuning

ROOT = Path(__file__).parents[2]
FILES = {
    path.stem: tomllib.loads(path.read_text())["expect"]
    for path in sorted(ROOT.glob("tests/systems/*/*.toml"))
}
PAPER = ["harmonic-oscillator", "kdv", "heisenberg", "sine-gordon", "principal-chiral-su2"]
SLOW = {
    "calogero-moser-3",
    "kovalevskaya-top",
    "neumann",
    "volterra-5",
    "henon-heiles-kaup-kupershmidt",
}
GENUINE = [name for name, label in FILES.items() if label.get("verdict") == "genuine"]
WITHOUT = [
    name
    for name, label in FILES.items()
    if label.get("verdict") == "none" or label.get("integrable") is False
]
disguised = runpy.run_path(str(ROOT / "benchmarks/disguise.py"))["disguised"]


@pytest.mark.parametrize("name", [name for name in GENUINE if name not in SLOW])
def test_finds_a_genuine_pair_with_no_hints(name, file, discover):
    result = discover(file(name))
    assert result.verdict == "genuine"
    assert not sp.Tuple(result.pair.first, result.pair.second).has(sp.Float)
    assert symlax.verify(result).verdict == "genuine"


@pytest.mark.parametrize("name", [*PAPER, "nls", "euler-top"])
def test_other_seeds_do_as_well(name, file, discover):
    assert {discover(file(name), seed=seed).verdict for seed in (1, 2, 3)} == {"genuine"}


@pytest.mark.parametrize(
    "name",
    ["boussinesq", "maxwell-bloch", "garnier", "toda-periodic-3", "morse-oscillator", "three-wave"],
)
def test_renaming_rescaling_and_mixing_hide_nothing(name, file, discover):
    system = disguised(symlax.as_system(file(name)), random.Random(name))
    assert discover(system).verdict == "genuine"


def test_no_system_without_a_pair_comes_back_genuine(file, discover):
    systems = {symlax.as_system(file(name)).equations: name for name in WITHOUT}
    assert len(systems) >= 10
    verdicts = {name: discover(file(name), starts=400).verdict for name in systems.values()}
    assert set(verdicts.values()) <= {"none", "partial"}, verdicts


def test_kdv_comes_out_as_in_the_textbooks(discover):
    u = sp.Symbol("u")
    assert discover("kdv").A_x == sp.Matrix([[0, 1], [lam - u, 0]])


@pytest.mark.parametrize(
    "name", ["mkdv-focusing", "harmonic-oscillator", "euler-top", "sine-gordon"]
)
def test_a_real_form_is_preferred(name, file, discover):
    assert not discover(file(name)).pair.first.has(sp.I)


def test_an_elliptic_family_comes_with_its_curve(file, discover):
    result = discover(file("landau-lifshitz"))
    [curve] = result.curve
    assert len(curve.free_symbols) == 2
    assert sp.degree(curve, lam) in (3, 4)


def test_an_algebraic_number_is_exact(discover):
    result = discover("H = (px**2 + py**2)/2 + x**2 + x*y + y**2/2", size=2)
    assert result.verdict == "genuine"
    assert result.pair.first.has(sp.sqrt(5)) or result.pair.curve


def test_a_long_pair_waits_for_a_short_one_and_is_proved_if_none_comes(discover, monkeypatch):
    prompt = discover("H = p**2/2 + q**4")
    monkeypatch.setattr(tuning, "LONG_PAIR", 0)
    late = discover("H = p**2/2 + q**4")
    assert prompt.verdict == late.verdict == "genuine"
    assert late.starts > prompt.starts
    assert discover("H = p**2/2 + q**4", starts=prompt.starts).verdict == "genuine"


def test_separate_systems_get_a_block_each(discover):
    result = discover("H = (px**2 + py**2)/2 + x**4 + y**3")
    assert result.verdict == "genuine"
    assert result.L[:2, 2:].is_zero_matrix
    assert len(result.integrals) == 2


def test_results_are_in_the_users_own_symbols(discover):
    x, t = sp.symbols("x t")
    phi = sp.Function("phi")(x, t)
    result = discover(sp.Eq(phi.diff(x, t), sp.sin(phi)))
    assert result.A_x.has(phi.diff(x))


@pytest.mark.parametrize(
    ("system", "excluded"),
    [
        ("H = p**2/2 + omega**2*q**2/2", "omega"),
        ("u_t + a*u*u_x + b*u_xxx = 0", "a b"),
        ("m1_t = (c - b)*m2*m3; m2_t = (a - c)*m3*m1; m3_t = (b - a)*m1*m2", None),
        (
            {
                "fields": ["S1", "S2", "S3"],
                "equations": [
                    "S1_t = S2*S3_xx - S3*S2_xx + (j3 - j2)*S2*S3",
                    "S2_t = S3*S1_xx - S1*S3_xx + (j1 - j3)*S3*S1",
                    "S3_t = S1*S2_xx - S2*S1_xx + (j2 - j1)*S1*S2",
                ],
                "constraints": ["S1**2 + S2**2 + S3**2 = 1"],
                "symbols": ["j1", "j2", "j3"],
            },
            None,
        ),
    ],
    ids=["oscillator", "kdv", "euler", "landau-lifshitz"],
)
def test_free_constants_stay_in_the_formula(system, excluded, discover):
    result = discover(system)
    pair = sp.Tuple(result.pair.first, result.pair.second, *result.pair.curve)
    assert result.verdict == "genuine"
    assert set(result.system.symbols) <= pair.free_symbols
    if excluded:
        assert {str(factor) for factor in result.excluded} == set(excluded.split())


def test_nothing_found_says_what_was_tried(file, discover):
    result = discover(file("kdv-burgers"), starts=4000)
    assert (result.verdict, result.pair) == ("none", None)
    assert result.starts >= 4000
    assert {row.size for row in result.tried} >= {2, 3}
    text = " ".join(repr(result).split())
    assert f"{result.starts:,} starts" in text
    assert "proves nothing" in text
    assert "Next, try" in text


def test_a_partial_pair_is_offered(discover):
    result = discover("u_t + u_xxxxx + 10*u*u_xxx + 15*u_x*u_xx + 30*u**2*u_x = 0", starts=1500)
    assert result.verdict == "partial"
    assert symlax.verify(result).verdict == "partial"


def test_several_pairs_are_inequivalent(discover):
    result = discover("kdv", pairs=2)
    one, other = result.pairs
    assert (one.verdict, other.verdict) == ("genuine", "genuine")
    assert symlax.compare(one, other).outcome == "different"


def test_the_name_and_the_stored_pair_change_nothing(file, discover):
    assert discover(file("wrong-kdv-sign")).pair == discover("u_t = -u_xxx - 6*u*u_x").pair


def test_a_result_saves_and_pickles(discover, tmp_path):
    result = discover("nls")
    result.save(tmp_path / "nls.json")
    for copy in (symlax.load(tmp_path / "nls.json"), pickle.loads(pickle.dumps(result))):
        assert (copy.pair, copy.verdict, copy.tried) == (result.pair, "genuine", result.tried)


def test_a_result_of_format_1_opens():
    result = symlax.load(Path(__file__).with_name("saved-discovery-1.json"))
    assert (result.verdict, result.seed, len(result.pairs)) == ("genuine", 0, 2)
    assert result.starts > 0


def test_the_command_line(cli, file):
    found = cli("discover", "kdv", "--json", "--jobs", 1)
    assert found.status == 0
    assert {"format", "system", "verdict", "reason", "pair", "integrals"} <= found.json.keys()
    assert r"\lambda" in cli("discover", "kdv", "--latex").out
    nothing = cli("discover", file("fisher"), "--starts", 200, "--json")
    assert (nothing.status, nothing.json["pair"]) == (1, None)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"size": 1}, "size"),
        ({"size": 99}, "limit"),
        ({"seed": -1}, "seed"),
        ({"starts": 0}, "starts"),
        ({"time_limit": 0}, "time limit"),
        ({"backend": "jax"}, "numba, generated, torch"),
        ({"device": "cuda", "backend": "numba"}, "torch back end"),
        ({"size": 12, "degree": 6}, "limit"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(InputError, match=message):
        symlax.discover("nls", **options)
