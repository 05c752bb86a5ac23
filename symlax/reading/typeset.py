"""LaTeX and the derivatives of papers, respelt in the notation that the grammar reads.

The result reads the same when it is respelt again. Carets in later messages point into it.
"""

import re
from collections.abc import Callable
from functools import lru_cache

from symlax.errors import InputError
from symlax.language import limits
from symlax.language.arithmetic import FUNCTIONS
from symlax.language.messages import refusal
from symlax.language.names import DIRECTIONS, GREEK, NAME_PATTERN, VARIANTS, plain_name

_LETTERS = {*GREEK.values(), *VARIANTS, "ell"}
_ONE = rf"(?:\\[A-Za-z]+|[A-Za-z{''.join(GREEK)}])"
_INDEX = r"(?:_\{[^{}]*\}|_\\?[^\W_]+)"
_ORDER = r"(?:\s*\^\s*[0-9]{1,3}|[²³⁴-⁹])?"
_DIFFERENTIAL = re.compile(rf"\s*[∂d]\s*({_ONE})({_ORDER})")
_BELOW = rf"(?:\s*[∂d]\s*{_ONE}(?![a-ce-z0-9_]){_ORDER})+"
_ABOVE = re.compile(rf"\s*[∂d]({_ORDER})\s*(.*?)\s*", re.S)
_SLASHED = re.compile(
    rf"(?:∂|(?<![^\W0-9]|[_\\])d)({_ORDER})\s*({NAME_PATTERN}|\([^()]*\))?\s*/"
    rf"(?:({_BELOW})|\s*\(({_BELOW})\s*\))"
)
_OPERATOR = re.compile(
    rf"∂({_ORDER})(?:_\{{([^{{}}]*)\}}|_([xt]+(?![ahi])|(?:{'|'.join(DIRECTIONS[:8])})\b|{_ONE})|([xtₓₜ]+))({_ORDER})\s*"
)
_NAME = re.compile(NAME_PATTERN)
_ARGUMENT = re.compile(rf"\s*(?:(\{{)|({_ONE}|[0-9]))")
_NEEDED = re.compile(r"[\\$&∂’‴\u0304]|\^\s*[{*]|(?<![^\W0-9]|_)d\s*[\^²³⁴/]")
_IS_LATEX = re.compile(r"\$|\\[\[(]|\\(?:[dt]?frac|partial|d+ot|left|begin|cdot)(?![a-z])")
_FONT = r"mathrm|mathit|mathcal|mathscr|operatorname|text|textrm"
_RUN = re.compile(
    rf"\\(?:{_FONT}|begin|end|label)\s*\{{[^{{}}]*\}}|\\[A-Za-z]+|{_INDEX}|[A-Za-z]+\(?"
)
# A letter that constants go by, before a sum in brackets: μ(1 − x²) is no call.
_COEFFICIENT = re.compile(
    r"(\\(?:alpha|beta|gamma|(?:var)?epsilon|kappa|lambda|mu|nu|sigma|omega)|\b[abckmr])"
    r"(?=\((?!\s*[tn]\b)[^(),+-]+[-+][^(),]*\))"
)
_INDICES = ("mu", "nu", "alpha", "beta", *"abijk")
_GAP = re.compile(r"\s{4,}")
_END = r"(?![A-Za-z])"

# In order. Line ends become line breaks, which separate only whole equations.
_RESPELLINGS = [
    (re.compile(pattern), replacement)
    for pattern, replacement in [
        (rf"\\\\(?:\[[0-9.]+[a-z]+\])?|\\q?quad{_END}", " \n "),
        (r"\\(?:begin\{array\}\s*\{[lcr]+\}|(?:begin|end|label|tag)\{[^{}]*\})", " "),
        (rf"\\(?:left|right)\.|\\(?:left|right|[bB]igg?[lr]?|nonumber|notag|rm){_END}", " "),
        (rf"[$&~]|\\[][(),;:! ]|\\(?:display|text)style{_END}", " "),
        (r"^\s*\\\{(?!.*\\\})", " "),
        (r"\\\{", " ("),
        (r"\\\}", ")"),
        (rf"\\[lr]?vert{_END}", "|"),
        (rf"\\partial{_END}", "∂"),
        (rf"\\(?:{_FONT})\s*\{{\s*d\s*\}}|\{{\s+d\s*\}}", " d"),
        (rf"_\s*\\(?:{_FONT})\s*\{{([^{{}}]*)\}}", r"_{\1}"),
        (rf"\\(?:{_FONT})\s*(?:\{{\s*([A-Za-z]+)\s*\}}|([A-Za-z]))\s*", r" \1\2 "),
        (r"([A-Za-z]) +(?=[_^])", r"\1"),
        (rf"\^\s*\{{\s*(?:\*|\\ast|\\star|\\dagger)\s*\}}|\^\s*\\(?:ast|star|dagger){_END}", "^*"),
        (rf"\\(?:cdot|times|ast){_END}", " * "),
        (r"\^\s*\{((?:\s*\\prime)+)\s*\}|\^(\\prime)", r"\1\2"),
        (r"\s*\\prime|’", "'"),
        ("‴", "'''"),
        (r"\^\s*\{\s*([0-9]+)\s*\}(?=_)", r"^\1"),
        (r"\^\s*\{\s*([0-9]+)\s*\}", r"^\1 "),
        (rf"\\({'|'.join(FUNCTIONS)}){_END}(?<!sqrt)", r" \1"),
        (rf"({_ONE})\u0304", r"\\bar{\1}"),
        (r"[,.](?=\s*$)|,(?=\s*\n)", " "),
    ]
]
_DOTS = {"dot": "\u0307", "ddot": "\u0308", "dddot": "\u0308\u0307", "ddddot": "\u0308\u0308"}
_COMMAND = re.compile(rf"\\([dt]?frac|sqrt|d{{1,4}}ot|bar|overline){_END}")
_HINTS = {
    "nabla": "Write derivatives out, as u_xx.",
    "int": "Integrals are not supported.",
    "sum": "Write the sum out, term by term, unless it is over the particles in H.",
    **dict.fromkeys(("vec", "mathbf", "boldsymbol", "bm"), "Write an equation for each component."),
    **dict.fromkeys(("pm", "mp"), "Choose one sign."),
}


@lru_cache(maxsize=16)
def respelt(text: str) -> str:
    r"""`\frac{\partial u}{\partial t}` and `∂u/∂t` become `u_t`. Plain text stays as it is."""
    if len(text) > limits.DIGITS:  # the searches for names would take quadratic time
        longest = max(map(len, re.findall(r"[^\W0-9][\w\u0307\u0308]*", text)), default=0)
        limits.require_at_most(longest, limits.DIGITS, "the length of a name")
    if not _NEEDED.search(text):
        return text
    limits.require_at_most(len(text), limits.EXPRESSION_CHARACTERS, "the length of an expression")
    if order := re.search(r"\^\s*\{\s*\(\s*[0-9]+\s*\)\s*\}", text):
        message = "this could be a derivative or a power. Write primes, a subscript or a power."
        raise refusal(message, text, *order.span())
    for pattern, replacement in _RESPELLINGS:
        text = pattern.sub(
            replacement, _GAP.sub(lambda gap: " \n " if "\n" in gap[0] else " ", text)
        )
    text = _operators(_SLASHED.sub(_slashed, _commands(text, 0)))
    text = re.sub(
        rf"({NAME_PATTERN})\^\s*\*({_INDEX})?", lambda m: _barred(m[1] + (m[2] or "")), text
    )
    for command in re.finditer(r"\\([A-Za-z]+)", text):
        if len(command[1]) == 1 or command[1] in (*_HINTS, "hat", "tilde", "Box", "infty"):
            hint = _HINTS.get(command[1], "Write it in plain notation, or choose a plain name.")
            raise refusal(f"symlax does not read {command[0]}. {hint}", text, *command.span())
    return re.sub(" +", " ", text).strip()


def with_products_apart(text: str) -> str:
    """In LaTeX each letter is a name: `6uu_x` and `mgl` are products. For undeclared names only."""
    if not _IS_LATEX.search(text):
        return text

    def apart(run: re.Match[str]) -> str:
        word = run[0]
        is_name = word in FUNCTIONS or word in _LETTERS or word in ("lam", "eps", "abs")
        # dx may be a differential, and px a momentum.
        is_kept = is_name or len(word) > 3 or word[0] in "dp" or not word.isalpha()
        return word if is_kept else " ".join(word)

    text = re.sub(r"(_[0-9](?=[A-Za-z])|_[A-Za-z](?=[A-Za-z]_))", r"\1 ", text)
    text = re.sub(rf"({_ONE})(\^[0-9]|\^\{{[0-9]+\}})({_INDEX})", r"\1\3\2", text)
    text = _COEFFICIENT.sub(r"\1 ", text)
    return _RUN.sub(apart, text)


def _closing(text: str, opening: int) -> int:
    """The position after the bracket that closes the one at `opening`."""
    depth = 0
    for place in range(opening, len(text)):
        depth += (text[place] in "([{") - (text[place] in ")]}")
        if not depth:
            return place + 1
    raise refusal("this bracket is never closed.", text, opening, opening + 1)


def _argument(text: str, start: int, depth: int) -> tuple[str, int]:
    """A command's argument, in braces or as one character, and the position after it."""
    found = _ARGUMENT.match(text, start)
    if not found:
        raise refusal("an argument in braces is missing here.", text, start, start + 1)
    if found[2]:
        return found[2], found.end()
    end = _closing(text, found.end() - 1)
    return _commands(text[found.end() : end - 1], depth + 1).strip(), end


def _commands(text: str, depth: int) -> str:
    """Write out fractions, roots, dots and bars."""
    limits.require_at_most(depth, limits.NESTING, "the nesting of brackets")
    parts, done = [], 0
    while command := _COMMAND.search(text, done):
        parts.append(text[done : command.start()])
        name, done = command[1], command.end()
        order = re.compile(r"\s*\[\s*([0-9]+)\s*\]").match(text, done) if name == "sqrt" else None
        if name == "sqrt" and text[done:].lstrip().startswith("("):
            parts.append(" sqrt")
            continue
        first, done = _argument(text, order.end() if order else done, depth)
        if name == "sqrt":
            parts.append(f" (({first})^(1/{order[1]})) " if order else f" sqrt({first}) ")
        elif name.endswith("frac"):
            second, done = _argument(text, done, depth)
            parts.append(_fraction(first, second))
        else:
            index = re.compile(_INDEX).match(text, done)
            done = index.end() if index else done
            parts.append(_accented(name, first, index[0] if index else ""))
    return "".join(parts) + text[done:]


def _accented(accent: str, base: str, index: str) -> str:
    if not _NAME.fullmatch(base):
        return (
            f" ({base})_{'t' * accent.count('d')} " if accent in _DOTS else f" conj({base}){index} "
        )
    if accent not in _DOTS:
        return _barred(base + index)
    stem, underscore, rest = (base + index).partition("_")
    return f" {stem}{_DOTS[accent]}{underscore}{rest} "


def _barred(name: str) -> str:
    """`qbar_x` for `q_x`. Unlike conj(a), the name `abar` cannot pass for a real constant a."""
    stem = name.rstrip("'′″")  # primes stay, for they may be x-derivatives
    barred = re.sub("((?:_[xt]+)*)$", r"bar\1", plain_name(stem), count=1)
    return f" {barred}{name[len(stem) :]} "


def _fraction(above: str, below: str) -> str:
    differentiated = _ABOVE.fullmatch(above)
    if differentiated and re.fullmatch(_BELOW, below):
        return _leibniz(differentiated[1], differentiated[2], below, f"{above}/{below}")
    return f" (({above})/({below})) "


def _slashed(found: re.Match[str]) -> str:
    """The grammar reads a plain dx/dt itself, since it knows whether dx is a declared name."""
    is_alone = not (found[2] or re.match(r"\s*[\w(\[\\]", found.string[found.end() :]))
    if found[0][0] == "d" and not found[1] and (is_alone or found[2]):
        return found[0]
    return _leibniz(found[1], found[2] or "", found[3] or found[4], found[0])


def _order(typed: str) -> int:
    order = int(typed.replace("^", "").translate(str.maketrans("²³⁴⁵⁶⁷⁸⁹", "23456789")) or 1)
    limits.require_at_most(order, limits.DERIVATIVE_ORDER, "the order of a derivative")
    return order


def _letters(variable: str, error: Callable[[str], InputError]) -> str:
    name = plain_name(f"f_{variable}").replace("_", "")[1:]
    if not re.fullmatch("[A-Za-z]+", name) or name in _INDICES:
        raise error("this looks like an index. Write the derivatives out, as u_tt - u_xx.")
    return name


def _leibniz(order: str, operand: str, below: str, typed: str) -> str:
    """A quotient of differentials. Without an operand it acts on what follows."""

    def error(message: str) -> InputError:
        return refusal(message, typed, 0, len(typed))

    parts = [(_letters(v, error), _order(n)) for v, n in _DIFFERENTIAL.findall(below)]
    if sum(count for _, count in parts) != _order(order):
        raise error("the orders above and below the line differ.")
    letters = "".join(letter * count for letter, count in parts)
    return _derivative(operand, letters) if operand else f" ∂_{{{letters}}} "


def _derivative(operand: str, letters: str) -> str:
    operand = re.sub(r"(?<=\w)\((?:x, *t|t, *x|t)\)$", "", operand)
    # In brackets it stays a derivative, where u_s could pass for a constant.
    if not (_NAME.fullmatch(operand) and re.fullmatch("[xt]+", letters)):
        return f" ({operand})_{letters} "
    name = plain_name(operand)
    return f" {name}{letters} " if re.search("_[xt]+$", name) else f" {name}_{letters} "


def _operators(text: str) -> str:
    """Let each ∂ act on the name or bracket after it, the last one first."""
    limits.require_at_most(text.count("∂"), limits.DIFFERENTIATED_SIZE, "the number of ∂")
    while (start := text.rfind("∂")) >= 0:
        text = text[:start] + _operator(text, start)
    return text


def _operator(text: str, start: int) -> str:
    found = _OPERATOR.match(text, start)
    if not found:
        raise refusal("write a derivative as ∂u/∂x, ∂_x u or u_x.", text, start, start + 1)

    def error(message: str) -> InputError:
        return refusal(message, text, *found.span())

    letters = _letters(found[2] or found[3] or found[4] or "?", error)
    letters *= _order(found[1]) * _order(found[5])
    name = _NAME.match(text, found.end())
    is_group = text[found.end() : found.end() + 1] in ("(", "[", "{")
    end = _closing(text, found.end()) if is_group else name.end() if name else found.end()
    if is_group and (again := re.compile("_[A-Za-z]+").match(text, end)):
        end = again.end()
    elif name and (arguments := re.compile(r"\((?:x, *t|t, *x|t)\)").match(text, end)):
        end = arguments.end()
    # What follows a name could belong under the derivative, unless it is a derivative itself.
    runs_on = r"\s*(?:[\^²³⁴]|\*\*)" if is_group else r"\s*(?:\*\*|[\w^(\\])(?!\w*_[xt]|\w+\)_)"
    if end == found.end() or re.compile(runs_on).match(text, end):
        raise error(
            "it is not clear what this derivative acts on. Use brackets: ∂_x(u^2) or (∂_x u)^2."
        )
    return _derivative(text[found.end() : end], letters) + text[end:]
