"""The real and complex values of `LaneMachine`: arithmetic on them emits instructions."""

from __future__ import annotations

from typing import Any

from symlax.codegen.machine import Value


class Arithmetic:
    """The operators that follow from `+`, `*`, negation and division."""

    # Keeps a numpy scalar on the left from wrapping a value in an array.
    __array_ufunc__ = None

    def __radd__(self: Value, other: Value) -> Value:
        return self + other

    def __rmul__(self: Value, other: Value) -> Value:
        return self * other

    def __sub__(self: Value, other: Value) -> Value:
        return self + -other

    def __rsub__(self: Value, other: Value) -> Value:
        return -self + other

    def __pow__(self: Value, power: int) -> Value:
        if power < 0:
            return 1.0 / self**-power
        if power < 2:
            return self if power else 1.0
        half = self ** (power // 2)
        return half * half * self if power % 2 else half * half


def is_exactly(value: Value, number: float) -> bool:
    return isinstance(value, int | float) and value == number


class Lanes(Arithmetic):
    """A vector of doubles, or the mask that a comparison gives."""

    def __init__(self, machine: Any, value: Any) -> None:
        self.machine, self.value = machine, value

    def _emit(self, instruction: str, other: Value) -> Value:
        if isinstance(other, Arithmetic) and not isinstance(other, Lanes):
            return NotImplemented
        return self.machine.emit(instruction, self, other)

    def __add__(self, other: Value) -> Value:
        return self if is_exactly(other, 0) else self._emit("fadd", other)

    def __mul__(self, other: Value) -> Value:
        if is_exactly(other, 0):
            return 0.0
        return self if is_exactly(other, 1) else self._emit("fmul", other)

    def __truediv__(self, other: Value) -> Value:
        return self._emit("fdiv", other)

    def __rtruediv__(self, other: Value) -> Value:
        return self.machine.emit("fdiv", other, self)

    def __neg__(self) -> Value:
        return self.machine.emit("fneg", self)

    def _compare(self, relation: str, other: Value) -> Lanes:
        m = self.machine
        return Lanes(m, m.builder.fcmp_ordered(relation, self.value, m.vector(other)))

    def __lt__(self, other: Value) -> Lanes:
        return self._compare("<", other)

    def __le__(self, other: Value) -> Lanes:
        return self._compare("<=", other)

    def __gt__(self, other: Value) -> Lanes:
        return self._compare(">", other)

    def __ge__(self, other: Value) -> Lanes:
        return self._compare(">=", other)

    def __and__(self, other: Lanes) -> Lanes:
        return Lanes(self.machine, self.machine.builder.and_(self.value, other.value))

    def __or__(self, other: Lanes) -> Lanes:
        return Lanes(self.machine, self.machine.builder.or_(self.value, other.value))

    def __invert__(self) -> Lanes:
        every = self.value.type([1] * self.machine.width)
        return Lanes(self.machine, self.machine.builder.xor(self.value, every))

    def __bool__(self) -> bool:
        raise TypeError("A value is unknown while its kernel is built: use `where`.")


class Complex(Arithmetic):
    """A pair of real values."""

    def __init__(self, real: Value, imag: Value) -> None:
        self.real, self.imag = real, imag

    @staticmethod
    def of(value: Value) -> Complex:
        return Complex(value, 0.0) if isinstance(value, Lanes) else Complex(value.real, value.imag)

    def __add__(self, other: Value) -> Complex:
        z = Complex.of(other)
        return Complex(self.real + z.real, self.imag + z.imag)

    def __mul__(self, other: Value) -> Complex:
        z = Complex.of(other)
        return Complex(
            self.real * z.real - self.imag * z.imag, self.real * z.imag + self.imag * z.real
        )

    def __truediv__(self, other: Value) -> Complex:
        z = Complex.of(other)
        if is_exactly(z.imag, 0):
            return Complex(self.real / z.real, self.imag / z.real)
        return self * Complex(z.real, -z.imag) / (z.real * z.real + z.imag * z.imag)

    def __rtruediv__(self, other: Value) -> Complex:
        return Complex.of(other) / self

    def __neg__(self) -> Complex:
        return Complex(-self.real, -self.imag)
