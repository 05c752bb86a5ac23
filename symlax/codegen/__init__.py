"""Code generation: sympy expressions in, numba kernels and torch functions out.

printer    expressions -> one straight-line Python function
lanes      that function -> vector instructions in a numba kernel
tensors    that function -> torch operations
tangents   that function -> its derivatives along given vectors
program    code with loops and memory, on either back end
cache      modules and machine code on disk, by content
"""

from symlax.codegen.cache import cache_folder, load_kernels, load_module
from symlax.codegen.generate import Generated, generate

__all__ = ["Generated", "cache_folder", "generate", "load_kernels", "load_module"]
