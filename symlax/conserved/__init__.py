"""Integrals of motion and conservation laws, from a pair or from the equations alone."""
