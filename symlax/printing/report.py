"""Blocks as a whole LaTeX document."""

from collections.abc import Iterable

from symlax.printing.document import Block, as_latex, breakable

_ROOM = 44.5  # ems in a line: A4 less two margins of 2.5 cm, at 10 pt

_PREAMBLE = r"""\documentclass[a4paper]{article}
\usepackage[margin=2.5cm]{geometry}
\usepackage{amsmath,graphicx}
\allowdisplaybreaks
\raggedright
\raggedbottom
\setlength{\parskip}{0.5ex}
\begin{document}"""


def as_document(title: str, blocks: Iterable[Block]) -> str:
    """It compiles with pdflatex, and needs only the packages of a basic TeX."""
    heading = rf"{{\LARGE {breakable(title)}\par}}"
    return "\n\n".join(
        [_PREAMBLE, heading, as_latex(blocks, _ROOM, whole=True), "\\end{document}\n"]
    )
