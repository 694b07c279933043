"""Vector code, written as Python arithmetic.

A function under `@generated` runs once, while its caller is compiled. Its arguments stand for
run-time values: numbers arrive as `Lanes`, arrays as `Memory`, named tuples with their fields
wrapped likewise. Each operator on them emits one LLVM instruction. A `Lanes` may be of any
width, and LLVM maps it to the registers that the processor has.
"""

import functools
import inspect
import operator
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from llvmlite import ir
from numba import config, types
from numba.core import cgutils
from numba.extending import intrinsic

from nearkin.kernels.processor import host

BIT, I8, I16, I32, I64 = (ir.IntType(bits) for bits in (1, 8, 16, 32, 64))
F32, F64 = ir.FloatType(), ir.DoubleType()
type Operand = Lanes | float
type Method = Callable[[Lanes, Operand], Lanes]


def _arithmetic(on_integers: str, on_floats: str = "", *, swap: bool = False) -> Method:
    def method(self: Lanes, other: Operand) -> Lanes:
        a, b = self.code.alike(other, self) if swap else self.code.alike(self, other)
        emit = getattr(self.code.builder, on_floats if self.is_float else on_integers)
        return Lanes(self.code, emit(a.value, b.value))

    return method


def _comparison(symbol: str) -> Method:
    def method(self: Lanes, other: Operand) -> Lanes:
        a, b = self.code.alike(self, other)
        builder = self.code.builder
        compare = builder.fcmp_ordered if self.is_float else builder.icmp_signed
        return Lanes(self.code, compare(symbol, a.value, b.value))

    return method


class Lanes:
    """A number or a vector of numbers. Integers are signed unless a method says otherwise."""

    def __init__(self, code: Code, value: ir.Value) -> None:
        self.code, self.value = code, value
        is_vector = isinstance(value.type, ir.VectorType)
        self.width: int = value.type.count if is_vector else 1
        self.element = value.type.element if is_vector else value.type
        self.is_float = not isinstance(self.element, ir.IntType)

    __add__ = __radd__ = _arithmetic("add", "fadd")
    __mul__ = __rmul__ = _arithmetic("mul", "fmul")
    __sub__, __rsub__ = _arithmetic("sub", "fsub"), _arithmetic("sub", "fsub", swap=True)
    __truediv__, __rtruediv__ = _arithmetic("", "fdiv"), _arithmetic("", "fdiv", swap=True)
    __floordiv__ = _arithmetic("sdiv")
    __and__, __or__, __xor__ = _arithmetic("and_"), _arithmetic("or_"), _arithmetic("xor")
    __lshift__, __rshift__ = _arithmetic("shl"), _arithmetic("lshr")
    shift_signed = _arithmetic("ashr")
    __lt__, __le__, __gt__, __ge__ = map(_comparison, ("<", "<=", ">", ">="))
    equals = _comparison("==")

    def __invert__(self) -> Lanes:
        return self ^ -1

    def __abs__(self) -> Lanes:
        return self.apply("fabs")

    def apply(self, name: str, *others: Operand) -> Lanes:
        """An LLVM intrinsic such as `sqrt`, `fmuladd` or `ctpop`, lane by lane."""
        first, *rest = self.code.alike(self, *others)
        size = f"v{first.width}" if first.width > 1 else ""
        suffix = size + first.element.intrinsic_name
        return self.code.call(f"llvm.{name}.{suffix}", first.value.type, first, *rest)

    def choose(self, if_set: Operand, if_clear: Operand) -> Lanes:
        """Select by this mask. Two plain numbers give float64."""
        if not isinstance(if_set, Lanes) and not isinstance(if_clear, Lanes):
            if_set = self.code.constant(F64, if_set)
        a, b = (side.splat(self.width) for side in self.code.alike(if_set, if_clear))
        return Lanes(self.code, self.code.builder.select(self.value, a.value, b.value))

    def splat(self, width: int) -> Lanes:
        """A number repeated in each lane; a vector as it is."""
        if self.width > 1 or width == 1:
            return self
        blank = vector(self.element, width)(ir.Undefined)
        first = Lanes(self.code, self.code.builder.insert_element(blank, self.value, I32(0)))
        return first.pick([0] * width)

    def pick(self, lanes: Sequence[int], following: Lanes | None = None) -> Lanes:
        """Some lanes of this vector, or of this one with `following` joined to its end."""
        builder = self.code.builder
        if len(lanes) == 1:
            return Lanes(self.code, builder.extract_element(self.value, I32(lanes[0])))
        order = vector(I32, len(lanes))([I32(lane) for lane in lanes])
        return Lanes(
            self.code, builder.shuffle_vector(self.value, (following or self).value, order)
        )

    def reduce(self, combine: Callable[[Lanes, Lanes], Lanes], down_to: int = 1) -> Lanes:
        """Combine the lower half with the upper until `down_to` lanes are left."""
        if self.width == down_to:
            return self
        half = self.width // 2
        halved = combine(self.pick(range(half)), self.pick(range(half, self.width)))
        return halved.reduce(combine, down_to)

    def to(self, element: ir.Type, *, unsigned: bool = False) -> Lanes:
        """Each lane converted to another type; floats become integers by truncation."""
        if element == self.element:
            return self
        widens = bits_of(element) > bits_of(self.element)
        if isinstance(element, ir.IntType):
            extend = "zext" if unsigned else "sext"
            name = "fptosi" if self.is_float else extend if widens else "trunc"
        else:
            name = "sitofp" if not self.is_float else "fpext" if widens else "fptrunc"
        convert = getattr(self.code.builder, name)
        return Lanes(self.code, convert(self.value, vector(element, self.width)))

    def viewed_as(self, element: ir.Type) -> Lanes:
        """The same bits, as lanes of another type."""
        width = self.width * bits_of(self.element) // bits_of(element)
        return Lanes(self.code, self.code.builder.bitcast(self.value, vector(element, width)))

    def mask_bits(self) -> Lanes:
        """A mask as one 64-bit integer, lane 0 in the lowest bit."""
        return self.viewed_as(ir.IntType(self.width)).to(I64, unsigned=True)

    def bits_at_most(self, limit: Lanes) -> Lanes:
        """`(self <= limit).mask_bits()` by registers: LLVM would pack the masks, which is slow."""
        width = min(self.width, host().vector_bits // bits_of(self.element))
        parts = [
            (self.pick(range(first, first + width)) <= limit).mask_bits() << first
            for first in range(0, self.width, width)
        ]
        return functools.reduce(operator.or_, parts)

    def lowest_bit(self) -> Lanes:
        """The place of the lowest set bit of a 64-bit integer, which must have one."""
        return self.code.call("llvm.cttz.i64", I64, self, self.code.constant(BIT, 1))


def maximum(a: Lanes, b: Operand) -> Lanes:
    return (a > b).choose(a, b)


def minimum(a: Lanes, b: Operand) -> Lanes:
    return (a < b).choose(a, b)


def clamp(a: Lanes, bound: float) -> Lanes:
    return minimum(maximum(a, -bound), bound)


def joined(parts: Sequence[Lanes]) -> Lanes:
    """Vectors end to end. Their number is a power of two."""
    if len(parts) == 1:
        return parts[0]
    first, second = joined(parts[: len(parts) // 2]), joined(parts[len(parts) // 2 :])
    return first.pick(range(2 * first.width), second)


def transposed(square: Sequence[Lanes]) -> list[Lanes]:
    """Lane j of vector i becomes lane i of vector j, by swapping ever larger blocks."""
    lines, size = list(square), len(square)
    for block in (1 << power for power in range(size.bit_length() - 1)):
        own = [size + lane - block if lane & block else lane for lane in range(size)]
        for top in (line for line in range(size) if not line & block):
            upper, lower = lines[top], lines[top + block]
            lines[top] = upper.pick(own, lower)
            lines[top + block] = upper.pick([lane + block for lane in own], lower)
    return lines


def vector(element: ir.Type, width: int) -> ir.Type:
    return ir.VectorType(element, width) if width > 1 else element


def bits_of(element: ir.Type) -> int:
    return int(element.intrinsic_name[1:])


class Memory:
    """A C-ordered array, addressed by flat offset. Numba's bounds checks cover every access."""

    def __init__(self, code: Code, kind: Any, value: ir.Value) -> None:
        self.code = code
        self._array = code.context.make_array(kind)(code.context, code.builder, value)
        self.element = code.context.get_data_type(kind.dtype)
        sizes = cgutils.unpack_tuple(code.builder, self._array.shape)
        self.shape = [Lanes(code, size) for size in sizes]

    def load(self, offset: Operand, width: int = 1) -> Lanes:
        return Lanes(self.code, self.code.builder.load(self.address(offset, width), align=1))

    def store(self, offset: Operand, lanes: Lanes) -> None:
        self.code.builder.store(lanes.value, self.address(offset, lanes.width), align=1)

    def prefetch(self, offset: Lanes) -> None:
        """Start to read from an offset, which may lie outside the array."""
        code = self.code
        address = code.builder.gep(self._array.data, [offset.value])
        octets = Lanes(code, code.builder.bitcast(address, I8.as_pointer()))
        for_reading, keep_near, as_data = (code.constant(I32, flag) for flag in (0, 3, 1))
        code.call("llvm.prefetch.p0", ir.VoidType(), octets, for_reading, keep_near, as_data)

    def prefetch_row(self, row: Lanes) -> None:
        """Start to read a row of a matrix. The processor follows a long one by itself."""
        line, start = 512 // bits_of(self.element), row * self.shape[1]
        with self.code.loop(start, start + minimum(self.shape[1] + line - 1, 8 * line), line) as at:
            self.prefetch(at)

    def address(self, offset: Operand, width: int = 1) -> ir.Value:
        builder = self.code.builder
        first = offset.to(I64) if isinstance(offset, Lanes) else self.code.constant(I64, offset)
        if config.BOUNDSCHECK:
            for end in (first, first + (width - 1)):
                cgutils.do_boundscheck(self.code.context, builder, end.value, self._array.nitems)
        start = builder.gep(self._array.data, [first.value], inbounds=True)
        return builder.bitcast(start, vector(self.element, width).as_pointer())


class Variable:
    """A value that changes in a loop or a branch. LLVM keeps it in registers where it can."""

    def __init__(self, initial: Lanes) -> None:
        self._code = initial.code
        self._slot = cgutils.alloca_once(initial.code.builder, initial.value.type)
        self.set(initial)

    def get(self) -> Lanes:
        return Lanes(self._code, self._code.builder.load(self._slot))

    def set(self, lanes: Lanes) -> None:
        self._code.builder.store(lanes.value, self._slot)


class Code:
    """The function being compiled: constants, calls and control flow."""

    def __init__(self, context: Any, builder: ir.IRBuilder) -> None:
        self.context, self.builder = context, builder

    def constant(self, element: ir.Type, number: float, width: int = 1) -> Lanes:
        one = element(int(number) if isinstance(element, ir.IntType) else float(number))
        return Lanes(self, vector(element, width)([one] * width) if width > 1 else one)

    def count(self, width: int) -> Lanes:
        """0, 1, 2 and so on, one in each lane."""
        return Lanes(self, vector(I64, width)([I64(lane) for lane in range(width)]))

    def gather(self, numbers: Sequence[Lanes]) -> Lanes:
        """Single numbers as the lanes of one vector."""
        lanes = vector(numbers[0].element, len(numbers))(ir.Undefined)
        for lane, number in enumerate(numbers):
            lanes = self.builder.insert_element(lanes, number.value, I32(lane))
        return Lanes(self, lanes)

    def alike(self, *operands: Operand) -> list[Lanes]:
        """The operands at one width, with plain numbers made constants of the others' type."""
        model = max((o for o in operands if isinstance(o, Lanes)), key=lambda o: o.width)
        return [
            o.splat(model.width)
            if isinstance(o, Lanes)
            else self.constant(model.element, o, model.width)
            for o in operands
        ]

    def call(self, name: str, returns: ir.Type, *arguments: Lanes) -> Lanes:
        """An LLVM intrinsic, by its full name, or a function of the C maths library."""
        values = [argument.value for argument in arguments]
        kind = ir.FunctionType(returns, [value.type for value in values])
        function = cgutils.get_or_insert_function(self.builder.module, kind, name)
        return Lanes(self, self.builder.call(function, values))

    @contextmanager
    def when(self, condition: Lanes, *, likely: bool | None = None) -> Iterator[None]:
        with self.builder.if_then(condition.value, likely=likely):
            yield

    @contextmanager
    def repeat(self, condition: Callable[[], Lanes]) -> Iterator[None]:
        """A `while` loop, kept as written: unrolling would cost compile time and gain nothing."""
        builder, module = self.builder, self.builder.module
        test, body, after = (builder.append_basic_block(name) for name in ("test", "body", "after"))
        builder.branch(test)
        builder.position_at_end(test)
        builder.cbranch(condition().value, body, after)
        builder.position_at_end(body)
        yield
        hints = ir.MDValue(module, [], name=str(len(module.metadata)))
        hints.operands = (hints, module.add_metadata(["llvm.loop.disable_nonforced"]))
        builder.branch(test).set_metadata("llvm.loop", hints)
        builder.position_at_end(after)

    @contextmanager
    def loop(self, start: Operand, stop: Operand, step: Operand = 1) -> Iterator[Lanes]:
        """A `for` loop over `range(start, stop, step)`."""
        counter = Variable(self.constant(I64, 0) + start)
        with self.repeat(lambda: counter.get() < stop):
            yield counter.get()
            counter.set(counter.get() + step)

    def wrap(self, kind: Any, value: ir.Value) -> Any:
        if isinstance(kind, types.Array):
            if kind.layout != "C":
                raise TypeError(f"vector code needs a C-ordered array, not {kind}")
            return Memory(self, kind, value)
        if isinstance(kind, types.BaseTuple):
            parts = cgutils.unpack_tuple(self.builder, value, len(kind))
            fields = tuple(map(self.wrap, kind, parts, strict=True))
            return (
                kind.instance_class(*fields) if isinstance(kind, types.BaseNamedTuple) else fields
            )
        if isinstance(kind, types.NoneType):
            return None
        lanes = Lanes(self, value)
        return lanes.to(I64, unsigned=not kind.signed) if isinstance(kind, types.Integer) else lanes


def generated(
    returns: type[float] | type[int] | None,
) -> Callable[[Callable[..., Lanes | None]], Callable[..., Any]]:
    """Make `emit(code, *arguments)` callable from kernels as `emit(*arguments)`."""
    result = {float: types.float64, int: types.int64, None: types.none}[returns]

    def decorate(emit: Callable[..., Lanes | None]) -> Callable[..., Any]:
        def lower(context: Any, builder: ir.IRBuilder, signature: Any, values: Any) -> Any:
            code = Code(context, builder)
            emitted = emit(code, *map(code.wrap, signature.args, values, strict=True))
            return context.get_dummy_value() if emitted is None else emitted.value

        @functools.wraps(emit)
        def declare(typing_context: Any, *kinds: Any) -> Any:
            return result(*map(types.unliteral, kinds)), lower

        declare.__signature__ = inspect.signature(emit)  # type: ignore[attr-defined]
        callable_from_kernels: Callable[..., Any] = intrinsic(declare)
        return callable_from_kernels

    return decorate


@generated(int)
def lowest_bit(code: Code, bits: Lanes) -> Lanes:
    return bits.lowest_bit()


@generated(int)
def count_bits(code: Code, bits: Lanes) -> Lanes:
    return bits.apply("ctpop")


@generated(int)
def as_branch(code: Code, condition: Lanes) -> Lanes:
    """A condition for the processor to guess at, where LLVM would make it wait for the answer."""
    taken = Variable(code.constant(I64, 0))
    with code.when(condition):
        code.builder.asm(ir.FunctionType(ir.VoidType(), []), "", "", [], side_effect=True)
        taken.set(code.constant(I64, 1))
    return taken.get()
