"""Large products are formed in pieces, and costly calls are made by a copy of the process."""

import os
import select
import subprocess
import sys

import pytest
import sympy as sp
from flint import fmpq, fmpq_mat, fmpq_mpoly_ctx, fmpq_poly, nmod

from symlax.algebra import Ring, UnsupportedError, costly, elimination, sizes
from symlax.errors import LimitError

X, Y, Z = fmpq_mpoly_ctx.get(("a", 3), "degrevlex").gens()
x, y = sp.symbols("x y")
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="elsewhere the call is direct")


def test_a_product_in_pieces_is_the_product_or_is_given_up(monkeypatch):
    left, right = (X + Y / 3 + Z + 1) ** 6, (X - 2 * Y + Z**2) ** 5
    for name in ("SMALL", "STEP", "_LISTED_TERMS"):
        monkeypatch.setattr(sizes, name, 0)
    monkeypatch.setattr(sizes, "POLYNOMIAL_BYTES", 11 * len(left * right))
    assert sizes.times(left, right) == left * right
    assert dict(sizes.terms_of(left)) == left.to_dict()
    monkeypatch.setattr(sizes, "POLYNOMIAL_BYTES", 11 * len(left * right) // 2)
    with pytest.raises(LimitError, match="grew past the limit"):
        sizes.times(left, right)


@pytest.mark.parametrize(
    "base", [x + y + 1, sp.sqrt(x + 1) + y, (x + y) ** sp.Rational(1, 3) + sp.I]
)
def test_a_power_in_steps_is_the_repeated_product(base, monkeypatch):
    monkeypatch.setattr(sizes, "SMALL", 0)
    value = Ring()(base / (x - 2))
    assert value**7 == value * value * value * value * value * value * value


def test_an_inverse_over_roots_of_any_polynomial():
    ring, mu = Ring(), sp.Symbol("mu")
    ring.bind(mu, mu**5 + x * mu**4 - 3 * mu**3 + sp.sqrt(2) * mu**2 + y * mu + 1)
    value = ring(mu**3 - 2 * mu + sp.I)
    assert value * value.inverse() == 1


def test_logarithms_of_numbers_are_related_without_their_primes():
    p, q, r = 2**521 - 1, 2**607 - 1, 2**127 - 1
    ring = Ring()
    assert ring(sp.log(p * q)) != ring(sp.log(q * r)) != ring(sp.log(p * r))
    with pytest.raises(UnsupportedError, match="logarithm"):
        ring(sp.log(p * q**2 * r))


@on_linux
def test_the_copy_gives_what_the_call_would():
    values = [(X + Y / 7) ** 3 * Z, X * 0, fmpq_poly([1, fmpq(2, 3)]), fmpq_mat([[1, 2]]), None]
    assert costly.run(lambda: values) == values
    assert costly.run(lambda: X).context() is X.context()
    assert costly.run(os.getpid) != os.getpid() == costly.run(os.getpid, False)
    assert costly.factor(X**64 - Y**64) == (X**64 - Y**64).factor()
    with pytest.raises(ZeroDivisionError):
        costly.run(lambda: X / 0)


@on_linux
def test_where_flint_aborts_for_lack_of_memory_the_caller_lives(monkeypatch, capfd):
    monkeypatch.setattr(costly, "SPARE_BYTES", 20_000_000)
    with pytest.raises(LimitError, match="grew past the limit"):
        costly.run(lambda: fmpq_mat(10_000, 10_000).nrows())
    assert capfd.readouterr() == ("", "")


@on_linux
def test_the_copy_does_not_outlive_a_killed_caller():
    """The pipe ends only when every process that holds it has."""
    code = """import os, time
from symlax.algebra import costly
out = os.dup(1)
costly.run(lambda: (os.write(out, b"!"), time.sleep(60)))"""
    with subprocess.Popen([sys.executable, "-c", code], stdout=subprocess.PIPE) as caller:
        assert os.read(caller.stdout.fileno(), 1) == b"!"
        caller.kill()
        assert select.select([caller.stdout], [], [], 30)[0] and caller.stdout.read() == b""


def test_a_dense_elimination_is_the_same_in_the_copy(monkeypatch):
    def eliminated():
        rows = ({j: nmod(pow(j + 2, i, 1009), 1009) for j in range(50)} for i in range(45))
        done = elimination.Elimination(rows)
        return done.pivots, done.used

    direct = eliminated()
    monkeypatch.setattr(elimination, "_LONG_ELIMINATION", 0)
    assert eliminated() == direct and len(direct[0]) == 45
