"""Spark's arithmetic, in 64 bits or in exact decimals. Division by zero is null."""

from decimal import ROUND_HALF_UP, Context, Decimal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from basketry.engine.sql.steps import Values, as_array

_MOST_DIGITS, _LEAST_SCALE = 38, 6
_HALF_UP = "half_towards_infinity"
# Below this, a double tells a whole number and a half from its neighbours in 15 digits.
_SAFE = 1e14


def is_number(kind: pa.DataType) -> bool:
    return bool(pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_decimal(kind))


def double(values: Values) -> Values:
    if pa.types.is_decimal(values.type):
        # Arrow's own way from a decimal does not give the nearest double.
        values = values.cast(pa.string())
    elif not is_number(values.type) and values.type not in (pa.bool_(), pa.null()):
        raise TypeError
    return values.cast(pa.float64(), safe=False)


def alike_numbers(*values: Values) -> list[Values]:
    """The numbers in one type that holds them all."""
    types = {each.type for each in values} - {pa.null()}
    if not all(map(is_number, types)):
        raise TypeError
    if any(map(pa.types.is_floating, types)):
        return [double(each) for each in values]
    if all(map(pa.types.is_integer, types)):
        return [each.cast(pa.int64()) for each in values]
    decimals = [_decimal(each) for each in values]
    scale = max(each.type.scale for each in decimals)
    digits = scale + max(each.type.precision - each.type.scale for each in decimals)
    kind = (pa.decimal128 if digits <= _MOST_DIGITS else pa.decimal256)(digits, scale)
    return [each.cast(kind) for each in decimals]


def calculated(function: str, *values: Values) -> Values:
    numbers = alike_numbers(*values)
    if not pa.types.is_decimal(numbers[0].type):
        return pc.call_function(function, numbers)
    return _narrowed(pc.call_function(function, [_decimal(each) for each in values]))


def divided(dividend: Values, divisor: Values) -> Values:
    return pc.divide(double(dividend), _nonzero(double(divisor)))


def quotient(dividend: Values, divisor: Values) -> Values:
    return whole(pa.int64(), False, _quotient(dividend, divisor))


def remainder(*values: Values) -> Values:
    """It has the sign of the dividend, as in Java."""
    dividend, divisor = alike_numbers(*values)
    if not pa.types.is_floating(dividend.type):
        return pc.subtract(dividend, pc.multiply(_quotient(*values), values[1])).cast(dividend.type)
    is_null = pc.or_(pc.is_null(dividend), pc.is_null(_nonzero(divisor)))
    with np.errstate(invalid="ignore"):
        rest = np.fmod(*(np.asarray(as_array(each, len(is_null))) for each in (dividend, divisor)))
    return pc.if_else(is_null, None, rest)


def positive_remainder(dividend: Values, divisor: Values) -> Values:
    rest = remainder(dividend, divisor)
    lifted = remainder(calculated("add_checked", rest, divisor), divisor)
    return pc.if_else(pc.less(double(rest), 0), *alike_numbers(lifted, rest))


def rounded(values: pa.Array, digits: int = 0) -> pa.Array:
    """Halves go away from zero. A double is rounded as it is written, so 2.675 goes up."""
    if not 0 <= digits <= 15:
        raise TypeError
    (numbers,) = alike_numbers(values)
    if pa.types.is_decimal(numbers.type):
        scale = min(digits, numbers.type.scale)
        return _narrowed(_at_scale(numbers, numbers.type.precision - numbers.type.scale + 1, scale))
    if pa.types.is_integer(numbers.type):
        return numbers
    plain, unit = numbers.fill_null(0).to_numpy(), 10.0**digits
    size = np.minimum(np.abs(plain), _SAFE)
    below = np.floor(size * unit)
    near = np.copysign(below + (size >= (below + 0.5) / unit), plain) / unit
    is_long = below >= _SAFE
    near[is_long] = plain[is_long]
    for at in np.flatnonzero(is_long & (np.floor(plain) != plain)):
        near[at] = Decimal(str(plain[at])).quantize(Decimal(f"1e-{digits}"), ROUND_HALF_UP, Context(40))
    return pa.array(near + 0.0, mask=np.asarray(numbers.is_null()))


def to_integer(direction: str, values: Values) -> Values:
    """floor and ceil. As in Java, NaN gives 0, and a double that is too large the largest integer."""
    (numbers,) = alike_numbers(values)
    if pa.types.is_integer(numbers.type):
        return numbers
    if pa.types.is_decimal(numbers.type):
        numbers = numbers.cast(pa.decimal256(76, numbers.type.scale))
        return pc.call_function(direction, [numbers]).cast(pa.int64())
    numbers = pc.if_else(pc.is_nan(numbers), 0, pc.call_function(direction, [numbers]))
    largest = pc.if_else(pc.greater(numbers, 0), 2**63 - 1, -(2**63))
    return pc.coalesce(whole(pa.int64(), True, numbers), largest)


def whole(kind: pa.DataType, may_fail: bool, values: Values) -> Values:
    """A cast to an integer type. With `may_fail`, what does not fit is null."""
    (numbers,) = alike_numbers(values.cast(pa.int64()) if values.type == pa.bool_() else values)
    low, high = -(2 ** (kind.bit_width - 1)), 2 ** (kind.bit_width - 1) - 1
    if pa.types.is_floating(numbers.type):
        numbers = pc.trunc(numbers)
        fits = pc.and_(pc.greater_equal(numbers, float(low)), pc.less_equal(numbers, float(high)))
    else:
        if pa.types.is_decimal(numbers.type):
            numbers = numbers.cast(pa.decimal256(76, 0), safe=False)
        fits = pc.and_(pc.greater_equal(numbers, low), pc.less_equal(numbers, high))
    if not may_fail and pc.all(fits).as_py() is False:
        raise pa.ArrowInvalid(f"a value does not fit in an integer of {kind.bit_width} bits")
    numbers = pc.if_else(fits, numbers, pa.scalar(None, numbers.type))
    if pa.types.is_floating(numbers.type):
        # As a double, the largest integer is one more.
        return pc.if_else(
            pc.equal(numbers, float(high)), pa.scalar(high, kind), numbers.cast(kind, safe=False)
        )
    return numbers.cast(kind)


def to_decimal(kind: pa.DataType, values: pa.Array) -> pa.Array:
    numbers = rounded(values, kind.scale)
    if pa.types.is_floating(numbers.type):
        numbers = pc.if_else(pc.is_finite(numbers), numbers, None)
    return numbers.cast(pa.string()).cast(pa.decimal256(76, kind.scale)).cast(kind)


def _nonzero(values: Values) -> Values:
    return pc.if_else(pc.equal(values, 0), pa.scalar(None, values.type), values)


def _quotient(dividend: Values, divisor: Values) -> Values:
    """Cut off towards zero."""
    numbers = alike_numbers(dividend, divisor)
    if not pa.types.is_decimal(numbers[0].type):
        return pc.divide_checked(numbers[0], _nonzero(numbers[1]))
    exact = pc.divide(_decimal(dividend), _nonzero(_decimal(divisor)))
    return exact.cast(pa.decimal256(exact.type.precision - exact.type.scale or 1, 0), safe=False)


def _decimal(values: Values) -> Values:
    """With as many digits as Spark gives such numbers, in a type that has room to calculate."""
    kind = values.type
    if pa.types.is_decimal(kind):
        return values.cast(pa.decimal256(kind.precision, kind.scale))
    if pa.types.is_null(kind):
        return values.cast(pa.decimal256(1, 0))
    digits = len(str(abs(values.as_py() or 0) if isinstance(values, pa.Scalar) else 2**kind.bit_width))
    return values.cast(pa.decimal256(20, 0)).cast(pa.decimal256(digits, 0))


def _narrowed(values: Values) -> Values:
    """Past 38 digits, Spark gives up places after the point, down to the sixth."""
    before, scale = values.type.precision - values.type.scale, values.type.scale
    scale = min(scale, max(_MOST_DIGITS - before, _LEAST_SCALE))
    return _at_scale(values, before, scale).cast(pa.decimal128(min(before + scale, _MOST_DIGITS), scale))


def _at_scale(values: Values, before: int, scale: int) -> Values:
    roomy = values.cast(pa.decimal256(76, values.type.scale))
    return pc.round(roomy, scale, _HALF_UP).cast(pa.decimal256(before + scale, scale))
