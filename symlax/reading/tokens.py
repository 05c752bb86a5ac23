"""The grammar of expressions, and the step that turns typed shorthand into its tokens."""

import re
from collections.abc import Collection, Container, Iterator, Sequence
from functools import cache, lru_cache
from itertools import accumulate

from lark import Lark, Token, Tree, UnexpectedCharacters, UnexpectedToken

from symlax.errors import InputError, LimitError
from symlax.language import limits
from symlax.language.arithmetic import EXTREMES, FUNCTIONS
from symlax.language.messages import caret, quoted, refusal
from symlax.language.names import GREEK, NAME_PATTERN, plain_name
from symlax.reading.typeset import respelt

_GRAMMAR = rf"""
    equation: sum (EQUALS sum)?
    ?sum: product (SIGN product)*
    ?product: signed (TIMES signed | OVER signed | power)*
    ?signed: SIGN signed | power
    ?power: atom (POWER signed | SUPERSCRIPT)?
    ?atom: NUMBER | NAME | APPLIED | group | call
    group: OPEN sum CLOSE SUBSCRIPT?
    call: FUNCTION (POWER NUMBER | SUPERSCRIPT)? OPEN sum (COMMA sum)* CLOSE SUBSCRIPT?

    NUMBER: /([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+−]?[0-9]+)?|[½⅓⅔¼¾⅙⅛]/
    NAME: /{NAME_PATTERN}(?:\s*⟦[^⟧]*⟧)?/
    SUBSCRIPT: /_\\?[^\W_]+|_\{{(?:[^\W_]|[\\, ])+\}}|[ₓₜ]+/
    SUPERSCRIPT: /[⁻⁺]?[⁰¹²³⁴⁵⁶⁷⁸⁹]+/
    POWER.2: /\*\*|\^/
    SIGN: /[-+−–‐‑]/
    TIMES: /[*·⋅×∗]/
    OVER: /[\/÷∕]/
    OPEN: /[(\[{{|]/
    CLOSE: /[)\]}}]/
    EQUALS: /==?/
    COMMA: ","
    FUNCTION: "√"
    %declare APPLIED
    %ignore /[\s\ufeff\u200b]+/
"""
MODULUS = ("abs", "Abs")
CONJUGATE = ("conjugate", "conj")
DERIVATIVE = ("diff", "Derivative")
FUNCTION_NAMES = {*FUNCTIONS, *EXTREMES, *MODULUS, *CONJUGATE, *DERIVATIVE}

_CLOSER = {"(": ")", "[": "]", "{": "}", "|": "|"}
_GREEK_PIECES = re.compile(
    rf"[{''.join(GREEK)}][0-9₀-₉]*(?:_.*|[ₓₜ'′″\u0307\u0308]+)?(?:\s*⟦.*)?|[^{''.join(GREEK)}_]+(?:_.*)?"
)
# What TOML and Python make of "\nu" and its like. The first would pass for a factor u.
_SWALLOWED = re.compile("(\nu|\theta|\tau|\rho|\beta|\alpha)(?![A-Za-z]|_[xt])")
_SITE = re.compile(
    r"_\{\s*[ijklmnt]\s*[-+−][^{}]*\}|(?<=[\w'])\[\s*[ijkn]\s*([-+−]\s*[0-9]+\s*)?\]"
)
_STEP = re.compile(r"\s*\w+\(\s*[jknt]\s*\+\s*1\s*\)(?=\s*=)")
_SHIFTED = re.compile(r"([^\W0-9][\w']*)\(\s*(?:(t)\s*[-+−][^()]*|[^()]*,\s*-?(t)\b[^()]*)\)")
_INDEX_OR_ORDER = re.compile(r"_(?:\{ *)?(?:1[xt]+|[0-9](?:xx+|tt+))\b\}?")
INDEXED = (
    "this looks like an index of a map or a lattice. symlax handles no maps, and a lattice is "
    "stated by its equations of motion, such as u_t[n] = u[n+1] - u[n], or by H = sum_i (...). "
    'A file needs sites = ["n"].'
)
SHIFTED = (
    "this looks like a delay or a shifted argument. symlax handles only equations "
    "that hold their variables at one time and place. For a product, write *."
)
_HINTS = {
    "∇": " Write derivatives out, as u_xx.",
    "∆": " Write a Laplacian out, as u_xx.",
    "□": " Write derivatives out, as u_tt - u_xx.",
    "∫": " Integrals are not supported.",
    "'": " A prime follows a name. Write the derivative of a bracket as (...)_t or (...)_x.",
}
_ENDS_OPERAND = ("NUMBER", "NAME", "APPLIED", "CLOSE", "SUPERSCRIPT", "SUBSCRIPT")


@cache
def _parser() -> Lark:
    return Lark(_GRAMMAR, start="equation", parser="lalr", lexer="basic", maybe_placeholders=False)


@lru_cache(maxsize=32)
def _lex(text: str) -> list[Token]:
    parser = _parser().parse_interactive(text)  # Lark.lex would build a new lexer each time
    return list(parser.lexer_thread.lex(parser.parser_state))


def error_at(text: str, token: Token, message: str, kind: type = InputError) -> InputError:
    start = token.start_pos or 0
    return kind(f"{message}\n{caret(respelt(text), start, token.end_pos or start)}")


def refusal_at_name(message: str, texts: Sequence[str], name: str) -> InputError:
    """With a caret under the first use of a name."""
    places = ((text, token) for text in texts for token in tokens(text) if token == name)
    place = next(places, None)
    return error_at(*place, message) if place else InputError(message)


def parse_tree(text: str, declared: Container[str], arguments: Collection[str]) -> Tree:
    parser = _parser().parse_interactive()
    try:
        for token in tokens(text, declared, arguments):
            parser.feed_token(token)
        return parser.feed_token(Token("$END", "", len(text), end_pos=len(text)))
    except UnexpectedToken as error:
        raise error_at(text, error.token, _unexpected(error.token, text)) from None


def tokens(
    text: str, declared: Container[str] = (), arguments: Collection[str] = ()
) -> list[Token]:
    """The tokens of a text, with `|q|`, `sin u`, `dx/dt`, `u(x, t)` and `λu` written out.

    `arguments` are the independent variables, where they are not x and t.
    """
    limits.require_at_most(len(text), limits.EXPRESSION_CHARACTERS, "the length of an expression")
    telling = frozenset(name for name in _telling_names(text) if name in declared)
    return list(_tokens(text, telling, tuple(arguments)))


@lru_cache(maxsize=32)
def _telling_names(text: str) -> set[str]:
    """The few names whose declaration can change the tokens: t, `dx`, `sin`, or a run like `λu`."""
    try:
        typed = {token.value for token in _lex(respelt(text)) if token.type == "NAME"}
    except (InputError, UnexpectedCharacters):
        return {"t"}  # `_tokens` says what is wrong
    names = {
        name
        for spelt, name in zip(typed, map(plain_name, typed), strict=True)
        if name in FUNCTION_NAMES or name[0] == "d" or not _is_one_name(spelt)
    }
    return {"t", *names, *(name.partition("_")[0] for name in names)}


def _is_one_name(typed: str) -> bool:
    return typed.isascii() or _GREEK_PIECES.findall(typed) == [typed]


@lru_cache(maxsize=32)  # text with undeclared names is surveyed several times before it is read
def _tokens(text: str, declared: frozenset[str], arguments: tuple[str, ...]) -> tuple[Token, ...]:
    if swallowed := _SWALLOWED.search(text):
        message = "a backslash here was read as an escape, as in \\n or \\t. Leave it out."
        raise InputError(f"{message}\n{caret(text, *swallowed.span())}")
    text = respelt(text)
    _refuse_shifts(text, declared)
    try:
        typed = _lex(text)
    except UnexpectedCharacters as error:
        at = error.pos_in_stream or 0
        hint = _HINTS.get(text[at], "")
        message = f"{text[at].replace('⟦', '[')!r} has no meaning in an expression.{hint}"
        raise InputError(f"{message}\n{caret(text, at, at + 1)}") from None
    named = list(_names(text, typed, declared, arguments))
    return tuple(_pair_brackets(text, _bracket_arguments(text, named)))


def _refuse_shifts(text: str, declared: Container[str]) -> None:
    """Indices and delays, which would otherwise pass for products and derivatives."""
    if ("[" in text or "_{" in text) and (site := _SITE.search(text)):
        raise refusal(INDEXED, text, *site.span())
    if index := _INDEX_OR_ORDER.search(text):
        message = "this number could be an index or an order. Write u_{1,x} or u1_x for an index."
        raise refusal(message, text, *index.span())
    if step := _STEP.match(text):
        raise refusal(INDEXED, text, *step.span())
    if "t" in declared or not re.search(r"[(,]\s*-?t\b", text):
        return
    for call in _SHIFTED.finditer(text):
        is_own = re.search(r"\(\s*\\?[^\W0-9]\w*\s*,\s*t\s*\)$", call[0])
        if not is_own and call[1] not in (*FUNCTION_NAMES, "t"):
            raise refusal(SHIFTED, text, *call.span())


def statements(text: str) -> list[str]:
    """Split at semicolons and line ends, and at commas that stand between whole equations."""
    limits.require_at_most(len(text), limits.EXPRESSION_CHARACTERS, "the length of the text")
    text = text if _SWALLOWED.search(text) else respelt(text)
    found = []
    for line in (line for part in text.split(";") for line in _whole_lines(part)):
        if "," not in line:
            found.append(line)
            continue
        depths = accumulate((sign in "([{") - (sign in ")]}") for sign in line)
        marked = (";" if s == "," and not d else s for s, d in zip(line, depths, strict=True))
        parts = "".join(marked).split(";")
        found += parts if all("=" in part for part in parts) else [line]
    return [statement.strip() for statement in found if statement.strip()]


def _whole_lines(text: str) -> list[str]:
    """A line break ends an equation only between two that are complete and of the same form."""
    lines: list[str] = []
    for line in filter(str.strip, text.split("\n")):
        if lines and not _is_break(lines[-1].strip(), line.strip()):
            lines[-1] += f"\n{line}"
        else:
            lines.append(line)
    return lines


def _is_break(above: str, below: str) -> bool:
    if "=" in above or "=" in below:
        return "=" in above and "=" in below
    return above[-1] not in "-+−–*/^([" and below[0] not in "-+−–*/^)]"


def _unexpected(token: Token, text: str) -> str:
    if re.search(r"\w\*\s*$", text[: token.start_pos]):
        return "a factor is missing after *. Write a complex conjugate as conj(q)."
    if token.type == "$END":
        return "the expression ends too early." if text.strip() else "the expression is empty."
    if token.type == "COMMA":
        return "unexpected comma. Write decimals with a point, and one expression at a time."
    if token.type == "SUBSCRIPT":
        return "a subscript must follow a name or a closing bracket, with no space."
    return f"unexpected {quoted(token)}."


def _like(token: Token, kind: str, value: str) -> Token:
    return Token.new_borrow_pos(kind, value, token)


def _names(
    text: str, typed: list[Token], declared: Container[str], arguments: Collection[str]
) -> Iterator[Token]:
    """Respell each name, and tell functions from the rest."""
    skip = 0
    for index, token in enumerate(typed):
        if skip:
            skip -= 1
            continue
        if token.type != "NAME":
            yield _like(token, "FUNCTION", "sqrt") if token == "√" else token
            continue
        name, following = plain_name(token.value), typed[index + 1 : index + 6]
        known = name in declared or name.partition("_")[0] in declared
        if name in FUNCTION_NAMES and (not known or following[:1] == ["("]):
            yield _like(token, "FUNCTION", name)
        elif (
            not known and name[0] == "d" and name[1:] and (by := _differential(following, declared))
        ):
            if by in ("x", "t"):
                yield _like(token, "NAME", f"{name[1:]}_{by}")
            else:  # in brackets it stays a derivative, where u_s could pass for a constant
                yield from map(_like, [token] * 3, ("OPEN", "NAME", "CLOSE"), ("(", name[1:], ")"))
                yield _like(following[1], "SUBSCRIPT", f"_{by}")
            if following[2:3] and following[2].type in ("POWER", "SUPERSCRIPT"):
                message = "this is ambiguous. Write d^2x/dt^2, or (dx/dt)^2."
                raise refusal(message, text, token.start_pos or 0, following[2].end_pos or 0)
            skip = 2
        elif skip := _own_arguments(following, declared, arguments):
            yield _like(token, "APPLIED", name)
        elif known or _is_one_name(token):
            yield _like(token, "NAME", name)
        else:
            yield from (_like(token, "NAME", plain_name(p)) for p in _GREEK_PIECES.findall(token))


def _differential(following: list[Token], declared: Container[str]) -> str:
    """The s of a leading `/ds`."""
    below = plain_name(following[1]) if following[1:] and following[0] == "/" else ""
    is_letter = len(below) == 2 or below[1:] in GREEK.values()
    is_free = below in ("dx", "dt") or below not in declared
    return below[1:] if below[:1] == "d" and is_letter and is_free else ""


def _own_arguments(following: list[Token], declared: Container[str], own: Collection[str]) -> int:
    """The number of tokens in a leading `(x, t)`, `(t)` or `[t]`, which say nothing new."""
    if following[:1] not in (["("], ["["]) or (not own and "t" in declared):
        return 0
    closer = _CLOSER[following[0]]
    ahead = [plain_name(token.value) if token.type == "NAME" else token for token in following]
    *_, time = own = own or ("x", "t")
    if ahead[1:3] == [time, closer]:
        return 3
    return 5 if ahead[2::2] == [",", closer] and set(ahead[1::2]) == set(own) else 0


def _bracket_arguments(text: str, typed: list[Token]) -> Iterator[Token]:
    """Read `sin u` as `sin(u)`, where nothing that follows could belong to the argument."""
    kinds = [token.type for token in typed] + ["END"] * 5
    opens, closes = set(), set()
    for index, token in enumerate(typed):
        if token.type == "FUNCTION":
            at = index + 1 + {"POWER": 2, "SUPERSCRIPT": 1}.get(kinds[index + 1], 0)
            last = at + (kinds[at : at + 2] == ["NUMBER", "NAME"])  # as in cos 2θ
            ends = kinds[last + 1] in ("END", "SIGN", "CLOSE", "EQUALS", "FUNCTION", "COMMA")
            if kinds[last : last + 2] == ["NAME", "NAME"]:  # as in sin θ φ'
                ends = bool(re.search("_[xt]+$", typed[last + 1]))
            if (
                kinds[last] in ("NAME", "NUMBER", "APPLIED")
                and ends
                and (token != "sqrt" or last == at)
            ):
                opens.add(at)
                closes.add(last)
            elif kinds[at] != "OPEN" or typed[at] == "|":
                message = f"put the argument of {token} in brackets: {token}(...)."
                raise error_at(text, token, message)
        if index in opens:
            yield _like(token, "OPEN", "(")
        yield token
        if index in closes:
            yield _like(token, "CLOSE", ")")


def _pair_brackets(text: str, typed: Iterator[Token]) -> Iterator[Token]:
    """Check that brackets match, and read a pair of bars as `abs(...)`."""
    opened: list[Token] = []
    previous = ""
    for token in typed:
        if token == "|":
            closes = bool(opened) and opened[-1] == "|" and previous in _ENDS_OPERAND
            if not closes:
                yield _like(token, "FUNCTION", "abs")
            token = _like(token, "CLOSE" if closes else "OPEN", "|")
        if token.type == "OPEN":
            opened.append(token)
            if len(opened) > limits.NESTING:
                message = f"the nesting of brackets is past the limit of {limits.NESTING}."
                raise error_at(text, token, message, LimitError)
        elif token.type == "CLOSE" and (not opened or _CLOSER[opened.pop()] != token):
            raise error_at(text, token, "this bracket closes nothing of its kind.")
        previous = token.type
        yield token
    if opened:
        raise error_at(text, opened[-1], "this bracket is never closed.")
