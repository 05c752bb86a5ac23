"""From equations of motion to a proved Lax pair."""

from importlib import import_module
from typing import Any

__version__ = "0.1.0"

# Names load on first use, so that `import symlax` costs nothing.
_HOMES = {
    "Ansatz": "ansatz",
    "InputError": "errors",
    "SymlaxError": "errors",
    "Pair": "systems",
    "System": "systems",
    "as_system": "reading",
    "catalogue": "reading",
    "field_system": "reading",
    "hamiltonian_system": "reading",
    "lagrangian_system": "reading",
    "hamiltonian_field_system": "reading",
    "lie_sigma_model": "reading",
    "sigma_model": "reading",
    "lam": "systems",
    "lattice_system": "reading",
    "ode_system": "reading",
    "poisson_system": "reading",
    "chaos": "workflows.chaos",
    "check": "workflows.check",
    "close": "workflows.close",
    "obstructions": "workflows.obstructions",
    "orbit": "workflows.chaos",
    "section": "workflows.chaos",
    "monodromy": "workflows.spectrum",
    "spectrum": "workflows.spectrum",
    "residual_map": "workflows.residual_map",
    "scan": "workflows.scan",
    "discover": "workflows.discover",
    "fit_pair": "workflows.fit_pair",
    "ramp": "workflows.ramp",
    "reproduce": "workflows.reproduce",
    "Loss": "sampling",
    "Network": "sampling",
    "Samples": "sampling",
    "learn": "workflows.learn",
    "predict": "workflows.predict",
    "integrals": "workflows.integrals",
    "proof_script": "workflows.export",
    "r_matrix": "workflows.r_matrix",
    "report": "workflows.export",
    "load": "workflows.load",
    "training_data": "workflows.training_data",
    "verify": "workflows.verify",
    "complete": "workflows.complete",
    "flows": "workflows.flows",
    "equation": "workflows.equation",
    "operators": "workflows.operators",
    "gauge": "workflows.gauge",
    "repair": "workflows.repair",
    "compare": "workflows.compare",
}
__all__ = sorted(_HOMES)
_SUBPACKAGES = ("codegen", "dynamics", "plots", "proof", "systems")


def __getattr__(name: str) -> Any:
    if name in _SUBPACKAGES:
        return import_module(f"symlax.{name}")
    if name not in _HOMES:
        raise AttributeError(f"module 'symlax' has no attribute {name!r}")
    with import_module("symlax.runner.collector").collecting_seldom(is_loading=True):
        return getattr(import_module(f"symlax.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
