"""The compiler of users' kernels, whose errors name the kernel and the line.

It also ends endless loops. It is built on private classes of Numba.
"""

import linecache
import operator
import re
from pathlib import Path
from typing import Any

import numpy as np
from llvmlite import ir as llvm
from numba.core import cgutils, ir, types
from numba.core.analysis import compute_cfg_from_blocks
from numba.core.callconv import CPUCallConv, NumpyErrorModel
from numba.core.compiler import Compiler
from numba.core.compiler_machinery import register_pass
from numba.core.cpu import CPUContext
from numba.core.errors import NumbaError
from numba.core.lowering import Lower
from numba.core.typed_passes import NativeLowering
from numba.core.types.iterators import RangeType

from jb_env.util.errors import GameError, GameIndexError

MOST_ROUNDS = 10_000_000  # of one loop
_ROUNDS_PER_SIGNAL_CHECK = 4096
_RECURSIVE = "calls itself, which could overflow the stack; use a loop"
_ENGINES_FIELDS = {"executed_action", "steps", "stage", "level_seed", "level_index", "difficulty"}
_INT = llvm.IntType(64)


def _message(name: str, problem: str, place: Any) -> str:
    if not (place and place.line):
        return f"the kernel {name} {problem}"
    source = linecache.getline(place.filename, place.line).strip()
    where = f"{Path(place.filename).name}, line {place.line}"
    return f"the kernel {name} {problem} ({where}{source and ': '}{source})"


class _Lower(Lower):  # type: ignore[misc]
    """Turns a kernel's statements into machine code."""

    def init(self) -> None:
        super().init()
        context = self.context  # It is this kernel's own copy.
        context.__class__ = _Context
        context.call_conv = _NamingErrors(context, self)
        context.error_model = _IntegerDivisionFails(context.call_conv)
        self.statement: Any = None

    def describe(self, problem: str) -> str:
        return _message(self.func_ir.func_id.func.__name__, problem, self.loc)

    def pre_lower(self) -> None:
        super().pre_lower()
        self._labels = {id(block): label for label, block in self.blocks.items()}
        loops = compute_cfg_from_blocks(self.func_ir.blocks).loops().values()
        # The rounds of a `for` without a `break` are known at its start, so it needs no counter.
        self._open_loops = [
            loop
            for loop in loops
            if len(loop.exits) != 1 or not any(self.blocks[loop.header].find_exprs("iternext"))
        ]
        self._rounds = {  # a counter for each, by its first block
            loop.header: cgutils.alloca_once(self.builder, _INT) for loop in self._open_loops
        }

    def pre_block(self, block: Any) -> None:
        super().pre_block(block)
        label, self.loc = self._labels[id(block)], block.loc
        self._enters_open_loop = any(label in loop.entries for loop in self._open_loops)
        if label in self._rounds:
            self._count_round(self._rounds[label])
        for loop in self._open_loops:
            if label in loop.entries:
                self.builder.store(_INT(0), self._rounds[loop.header])

    def _count_round(self, counter: Any) -> None:
        builder = self.builder
        rounds = builder.add(builder.load(counter), _INT(1))
        builder.store(rounds, counter)
        is_due = cgutils.is_null(builder, builder.urem(rounds, _INT(_ROUNDS_PER_SIGNAL_CHECK)))
        with cgutils.if_unlikely(builder, is_due):
            self._limit_rounds(rounds)
            # Python's handlers of Ctrl-C and SIGTERM run only when someone asks for them.
            python = self.context.get_python_api(builder)
            lock = python.gil_ensure()
            kind = llvm.FunctionType(cgutils.int32_t, ())
            check = cgutils.get_or_insert_function(builder.module, kind, "PyErr_CheckSignals")
            has_raised = cgutils.is_not_null(builder, builder.call(check, ()))
            python.gil_release(lock)
            with builder.if_then(has_raised):
                self.call_conv.return_exc(builder)

    def _limit_rounds(self, rounds: Any) -> None:
        is_over = self.builder.icmp_signed(">", rounds, rounds.type(MOST_ROUNDS))
        with cgutils.if_unlikely(self.builder, is_over):
            problem = f"has a loop that does not end within {MOST_ROUNDS:,} rounds"
            self.return_exception(GameError, (self.describe(problem),))

    def lower_inst(self, statement: Any) -> None:
        self.statement = statement
        if problem := self._problem_of(statement):
            raise GameError(self.describe(problem))
        self._check_whole_arrays(statement)
        super().lower_inst(statement)
        starts_for = getattr(getattr(statement, "value", None), "op", None) == "getiter"
        if starts_for and self.uses(RangeType) and not self._enters_open_loop:
            name = statement.target.name
            walk = self.context.make_helper(self.builder, self.typeof(name), self.loadvar(name))
            self._limit_rounds(self.builder.load(walk.count))

    def _check_whole_arrays(self, statement: Any) -> None:
        """In `s["a"] = b`, `a += b` and `np.add(b, 1, a)`, Numba reads as much of b as a holds."""
        value: Any = getattr(statement, "value", None)
        shapes = []
        if isinstance(statement, ir.StaticSetItem) and isinstance(statement.index, str):
            field = self.typeof(statement.target.name).typeof(statement.index)
            shapes = [*self._shapes([value]), [_INT(side) for side in getattr(field, "shape", ())]]
        elif (operation := getattr(value, "op", None)) == "inplace_binop":
            shapes = self._shapes([value.rhs, value.lhs])
        elif operation == "call":
            function = getattr(self.typeof(value.func.name), "typing_key", None)
            shapes = self._shapes(value.args) if isinstance(function, np.ufunc) else []
        for shape in shapes[:-1]:
            for side, wanted in zip(shape[::-1], shapes[-1][::-1], strict=False):
                differs = self.builder.icmp_signed("!=", side, wanted)
                if not isinstance(statement, ir.StaticSetItem):  # Arithmetic broadcasts.
                    differs = self.builder.and_(
                        differs, self.builder.icmp_signed("!=", side, _INT(1))
                    )
                with cgutils.if_unlikely(self.builder, differs):
                    problem = self.describe("combines arrays of different shapes")
                    self.return_exception(GameError, (problem,))

    def _shapes(self, values: Any) -> list[list[Any]]:
        arrays = [
            self.context.make_array(kind)(self.context, self.builder, self.loadvar(each.name))
            for each in values
            if isinstance(kind := self.typeof(each.name), types.Array)
        ]
        return [cgutils.unpack_tuple(self.builder, each.shape) for each in arrays]

    def _problem_of(self, statement: Any) -> str | None:
        """What no check at run time could make safe."""
        if self.uses(types.RecursiveCall):
            return _RECURSIVE
        if self.uses(types.NumpyFlatType):
            return "uses .flat, whose indices cannot be checked; use .reshape(-1)"
        if isinstance(statement, ir.StaticSetItem | ir.SetAttr):
            fields = set(getattr(self.typeof(statement.target.name), "fields", ()))
            name = statement.attr if isinstance(statement, ir.SetAttr) else statement.index
            if fields >= {"sticky_actions", "for_people"}:
                return "writes to the config, which all envs share; use a field of the state"
            if fields >= {"rng", "outcome"} and name in _ENGINES_FIELDS:
                return f"writes to {name}, a field of the engine's; add your own to the layout"
        return None

    def uses(self, kind: type) -> bool:
        """Whether the present statement has a value of this type."""
        return any(isinstance(self.typeof(each.name), kind) for each in self.statement.list_vars())

    def index_advice(self) -> str:
        values = self.statement.list_vars()
        if any(self.typeof(each.name) == types.float32[::1] for each in values):
            return "; the game's parts must be as large as all that observe writes"
        is_by_action = any(each.unversioned_name == "action" for each in values)
        return "; does it handle each of the game's action_names?" * is_by_action


class _Context(CPUContext):  # type: ignore[misc]
    call_conv: Any = None  # in place of a property, so that it can be set

    def get_function(self, function: Any, signature: Any, *more: Any, **named: Any) -> Any:
        """Tell the compiler that `i % n` is below `n`, so that such an index needs no check."""
        build = super().get_function(function, signature, *more, **named)
        is_remainder = getattr(function, "typing_key", None) is operator.mod
        if not (is_remainder and signature.args == (types.int64, types.int64)):
            return build

        def build_and_tell(builder: Any, values: Any, *rest: Any) -> Any:
            result, divisor = build(builder, values, *rest), values[1]
            is_below = builder.icmp_unsigned("<", result, divisor)
            builder.assume(builder.or_(is_below, builder.icmp_signed("<=", divisor, _INT(0))))
            return result

        return build_and_tell


class _NamingErrors(CPUCallConv):  # type: ignore[misc]
    """Numba's own errors, such as "index is out of bounds", say nothing of the place."""

    def __init__(self, context: Any, lower: _Lower) -> None:
        super().__init__(context)
        self._lower = lower

    def return_user_exc(
        self, builder: Any, exc: Any, exc_args: Any = None, loc: Any = None, func_name: Any = None
    ) -> None:
        if builder is self._lower.builder and func_name is None:  # not the kernel's own `raise`
            if exc is IndexError:
                message = self._lower.describe("uses an index that is out of bounds")
                exc, exc_args = GameIndexError, (message + self._lower.index_advice(),)
            else:
                cause = exc_args[0] if exc_args else exc.__name__
                exc, exc_args = GameError, (self._lower.describe(f"fails: {cause}"),)
        super().return_user_exc(builder, exc, exc_args, loc, func_name)

    def return_status_propagate(self, builder: Any, status: Any) -> None:
        lower = self._lower
        if builder is lower.builder and not lower.uses(types.Dispatcher):  # A kernel names itself.
            problem = "fails in one of NumPy's or Python's functions; do the shapes and sizes fit?"
            lower.return_exception(GameError, (lower.describe(problem),))
        else:
            super().return_status_propagate(builder, status)


class _IntegerDivisionFails(NumpyErrorModel):  # type: ignore[misc]
    """NumPy's 1 // 0 is 0, which nobody would notice. Its 1.0 / 0 is infinite, as it should be."""

    def fp_zero_division(self, builder: Any, exc_args: Any = None, loc: Any = None) -> bool:
        if is_integer := bool(exc_args) and exc_args[0].startswith("integer"):
            self.call_conv.return_user_exc(builder, ZeroDivisionError, exc_args)
        return is_integer


@register_pass(mutates_CFG=True, analysis_only=False)
class _Lowering(NativeLowering):  # type: ignore[misc]
    _name = "jb_env_checked_lowering"
    lowering_class = _Lower


class CheckingCompiler(Compiler):  # type: ignore[misc]
    def define_pipelines(self) -> Any:
        (pipeline,) = super().define_pipelines()
        pipeline.passes = [
            (_Lowering if step is NativeLowering else step, words)
            for step, words in pipeline.passes
        ]
        return [pipeline]

    def compile_extra(self, function: Any) -> Any:
        self.state.flags.noalias = getattr(function, "has_distinct_arguments", False)
        try:
            return super().compile_extra(function)
        except NumbaError as error:
            raise GameError(_why_not(function.__name__, error)) from error


def _why_not(name: str, error: Any) -> str:
    """One line from Numba's page of text."""
    lines = re.sub(r"\x1b\[[0-9;]*m", "", str(error)).splitlines()
    causes = [line.strip() for line in lines if line.strip() and not line.startswith("Failed in")]
    cause = " ".join(causes[: 1 + causes[0].endswith(":")])
    if "re-entrant" in cause:
        return _message(name, _RECURSIVE, None)
    advice = ""
    if re.search("NRT|Untyped global name", " ".join(lines)):
        advice = (
            ". Put @kernel above every function that a kernel calls, create no list or array in "
            "one, and keep constants in tuples"
        )
    return _message(name, f"cannot be compiled: {cause}", getattr(error, "loc", None)) + advice
