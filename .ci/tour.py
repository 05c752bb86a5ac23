"""One quick use of each dependency. `.ci/run` runs it on the lowest versions allowed."""

import io
import time
from contextlib import redirect_stderr
from pathlib import Path

import symlax
from symlax.runner.progress import Progress

# lark, sympy and python-flint
symlax.discover("H = (px^2 + py^2)/2 + x^2 y + 2 y^3").save("pair.json")
assert symlax.load("pair.json").verdict == "genuine"
assert symlax.obstructions("u_t + 6 u u_x + u_xxx = u_xx").proved
assert symlax.obstructions("H = (px^2 + py^2)/2 + x^2 y^2").proved

# joblib's processes, which start once a search has run for a while
assert symlax.discover("u_t + u u_x + u_xxx = u_xx", size=3, jobs=2, time_limit=4).verdict == "none"

# numba, llvmlite, mpmath and matplotlib
study = symlax.chaos("x'' + 0.15 x' - x + x^3 = 7 cos(t)", orbits=8, time=2000, jobs=2)
assert study.runs[0].chaotic_fraction == 1
study.plot()[0].figure.savefig("chaos.png")
assert Path("chaos.png").read_bytes().startswith(b"\x89PNG")

# polars, scipy, threadpoolctl and safetensors
symlax.training_data("H = p^2/2 + q^4/4", (0.1, 1), time=20).save_csv("data.csv")
symlax.learn("data.csv", coordinates="q", momenta="p").save("model.safetensors")
assert str(symlax.load("model.safetensors").hamiltonian) == "p**2/2 + q**4/4"


# rich
class Terminal(io.StringIO):
    def isatty(self) -> bool:
        return True


with redirect_stderr(Terminal()) as screen, Progress("Searching", 2) as bar:
    bar.advance()
    time.sleep(1.1)
assert "50%" in screen.getvalue()
