"""The ordered field ℚ(α) of a real algebraic number α."""

from fractions import Fraction
from typing import Any

from flint import arb, arb_poly, fmpq, fmpq_mat, fmpq_poly, fmpz

from exactirl.algebra.numbers.reals import Real, dyadic, refine
from exactirl.algebra.scalars import RATIONAL_TYPES, FieldElement, Scalar
from exactirl.algebra.symbolic.roots import Algebraic, Point


class AlgebraicElement(FieldElement):
    """An irrational element of ℚ(α): a polynomial in α, reduced. Rational results become `fmpq`.

    >>> from flint import fmpz_poly
    >>> from exactirl.algebra.symbolic.roots import real_roots
    >>> root = adjoin(real_roots(fmpz_poly([-2, 0, 1]))[1])
    >>> root * root, 1 / (root - 1), (100 * root).floor()
    (2, 1 + sqrt(2), 141)
    """

    __slots__ = ("polynomial", "root")

    def __init__(self, root: Algebraic, polynomial: fmpq_poly) -> None:
        self.root, self.polynomial = root, polynomial

    def __reduce__(self) -> tuple[Any, ...]:
        return value_at, (self.polynomial.coeffs(), self.root)

    def _lift(self, other: Any) -> Any:
        if isinstance(other, AlgebraicElement):
            if other.root is not self.root and other.root != self.root:
                raise TypeError("elements of two number fields do not mix")
            return other.polynomial
        if isinstance(other, Fraction):
            return fmpq(other.numerator, other.denominator)
        return other if isinstance(other, RATIONAL_TYPES) else None

    def __add__(self, other: Scalar) -> Scalar:
        term = self._lift(other)
        return NotImplemented if term is None else value_at(self.polynomial + term, self.root)

    def __mul__(self, other: Scalar) -> Scalar:
        factor = self._lift(other)
        return NotImplemented if factor is None else value_at(self.polynomial * factor, self.root)

    __radd__, __rmul__ = __add__, __mul__

    def __neg__(self) -> AlgebraicElement:
        return AlgebraicElement(self.root, -self.polynomial)

    def __sub__(self, other: Scalar) -> Scalar:
        return self + -other

    def __rsub__(self, other: Scalar) -> Scalar:
        return -self + other

    def __truediv__(self, other: Scalar) -> Scalar:
        return self * (fmpq(1) / other)

    def __rtruediv__(self, other: Scalar) -> Scalar:
        _, inverse, _ = self.polynomial.xgcd(fmpq_poly(self.root.polynomial))
        return AlgebraicElement(self.root, inverse) * other

    def __pow__(self, exponent: int) -> Scalar:
        return value_at(self.polynomial**exponent, self.root) if exponent >= 0 else 1 / self**-exponent

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, AlgebraicElement):
            return NotImplemented
        if self.root is other.root or self.root == other.root:
            return bool(self.polynomial == other.polynomial)
        return self.public() == other.public()

    def __hash__(self) -> int:
        return hash(float(self))

    def __float__(self) -> float:
        return float(self.near())

    def __repr__(self) -> str:
        return str(self.public())

    def ball(self) -> arb:
        """Enclose the value at FLINT's working precision."""
        return arb_poly(self.polynomial.numer())(self.root.ball()) / self.polynomial.denom()

    def near(self) -> fmpq:
        """Return a rational that is very close, to guess with."""
        return dyadic(refine(self.ball, lambda ball: ball.rel_accuracy_bits() > 192, 256).mid())

    def sign(self) -> int:
        return 1 if refine(self.ball, lambda ball: ball > 0 or ball < 0) > 0 else -1

    def floor(self) -> fmpz:
        """Return the largest integer below the value."""
        return dyadic(refine(self.ball, lambda ball: not ball.contains_integer()).mid()).floor()

    def public(self) -> Algebraic:
        if self.polynomial.is_gen():
            return self.root
        modulus = fmpq_poly(self.root.polynomial)
        degree, rows, row = modulus.degree(), [], self.polynomial
        for _ in range(degree):
            rows.append([row[k] for k in range(degree)])
            row = row.left_shift(1) % modulus
        # Multiplication by the element has a power of its minimal polynomial as characteristic polynomial.
        [(minimal, _)] = fmpq_mat(rows).charpoly().numer().factor_squarefree()[1]
        slope = arb_poly(minimal.derivative())
        ball = refine(self.ball, lambda ball: not ball.is_exact() and not slope(ball).contains(0))
        middle, radius = dyadic(ball.mid()), dyadic(ball.rad())
        return Algebraic(minimal, middle - radius, middle + radius)


class Ratio(Real):
    """The value of a rational function at α. Digits are cheap; the exact form waits until needed."""

    def __init__(self, top: fmpq_poly, bottom: fmpq_poly, root: Algebraic) -> None:
        self._parts = value_at(top, root), value_at(bottom, root)

    def rational(self) -> fmpq | None:
        top, bottom = (fmpq_poly(getattr(part, "polynomial", part)) for part in self._parts)
        ratio, rest = divmod(top, bottom)
        return ratio[0] if not rest and ratio.degree() < 1 else None

    def ball(self) -> arb:
        top, bottom = (
            part.ball() if isinstance(part, AlgebraicElement) else arb(part) for part in self._parts
        )
        return top / bottom

    def __str__(self) -> str:
        return str(self._parts[0] / self._parts[1])


def value_at(polynomial: Any, root: Algebraic) -> Scalar:
    """Return the value in ℚ(α) of a polynomial over ℚ, or of its list of coefficients."""
    rest = fmpq_poly(polynomial) % root.polynomial
    return rest[0] if rest.degree() < 1 else AlgebraicElement(root, rest)


def adjoin(point: Point) -> Scalar:
    """Return a rational as it is, and an irrational α as an element of ℚ(α)."""
    return value_at([0, 1], point) if isinstance(point, Algebraic) else point
