"""The trusted core: exact verdicts on Lax pairs. docs/verdicts.md gives the arguments."""

from symlax.proof.prove import prove
from symlax.proof.verdict import VERDICTS, Proof, Verdict, Witness

__all__ = ["VERDICTS", "Proof", "Verdict", "Witness", "prove"]
