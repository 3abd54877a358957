"""The inverse of a target's transformation, for those whose mean can be converted back to the target's units."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from regcore.design.expressions.syntax import Call, Column, Constant, Node

_LOGARITHM_BASES = frozendict(log=math.e, log1p=math.e, log2=2.0, log10=10.0)
_ROOT_DEGREES = frozendict(sqrt=2, cbrt=3)


@dataclass(frozen=True)
class AffineMap:
    """x ↦ `slope`·x + `intercept`."""

    slope: float = 1.0
    intercept: float = 0.0

    def map_values(self, x: Any) -> Any:
        """Return the image of `x`, a number or an array."""
        return self.slope * x + self.intercept


@dataclass(frozen=True)
class TargetInverse:
    """The target is outer(h(inner(z))) for the modeled value z, where h is exp if `power` is None, or that power."""

    inner: AffineMap
    power: int | None
    outer: AffineMap

    def map_values(self, z: Any) -> Any:
        """Return the target for the modeled values `z`."""
        u = self.inner.map_values(z)
        if self.power is None:
            return self.outer.map_values(np.exp(u))
        return self.outer.map_values((np.maximum(u, 0) if self.power == 2 else u) ** self.power)


def invert_target(expression: Node | None, *, is_logged: bool) -> TargetInverse | None:
    """Return the inverse of the frozen `expression`, or of its logarithm if `is_logged`. None is the plain column.

    The result is None unless the transformation is one logarithm or root of one column, with shifts and scalings.
    """
    node = expression or Column("")
    inner, node = (AffineMap(), node) if is_logged else _invert_affine_operations(node)
    power = None
    shift = 0.0
    if not is_logged:
        match node:
            case Column():
                power = 1
            case Call(function, (argument,), ()) if function in _ROOT_DEGREES:
                power = _ROOT_DEGREES[function]
                node = argument
            case Call("^", (argument, Constant(0.5))):
                power = 2
                node = argument
            case Call(function, (argument,), ()) if function in _LOGARITHM_BASES:
                factor = math.log(_LOGARITHM_BASES[function])
                inner = AffineMap(inner.slope * factor, inner.intercept * factor)
                shift = -1.0 if function == "log1p" else 0.0
                node = argument
            case _:
                return None
    outer, node = _invert_affine_operations(node)
    if not isinstance(node, Column):
        return None
    return TargetInverse(inner, power, AffineMap(outer.slope, outer.map_values(shift)))


def _invert_affine_operations(node: Node) -> tuple[AffineMap, Node]:
    """Return the inverse of the outermost shifts and scalings of `node`, and the operand within them."""
    inverse = AffineMap()
    while True:
        match node:
            case Call("+" | "-" | "I", (operand,), ()):
                step = AffineMap(-1.0 if node.function == "-" else 1.0)
            case Call("+", (operand, Constant(float() as value)) | (Constant(float() as value), operand)):
                step = AffineMap(1.0, -value)
            case Call("-", (operand, Constant(float() as value))):
                step = AffineMap(1.0, value)
            case Call("-", (Constant(float() as value), operand)):
                step = AffineMap(-1.0, value)
            case Call("*", (operand, Constant(float() as value)) | (Constant(float() as value), operand)) if value:
                step = AffineMap(1 / value)
            case Call("/", (operand, Constant(float() as value))):
                step = AffineMap(value)
            case _:
                return inverse, node
        inverse = AffineMap(step.slope * inverse.slope, step.map_values(inverse.intercept))
        node = operand
