"""The solver's parameterization of the exponential curve, and its starting values.

Time is t = (x − origin)/span, measured from the end of the data where the exponential is largest, so nothing overflows.
The parameters are (a, κ) in a·exp(−κt), or with an offset (s, κ, b) in b + s·(1 − exp(−κt))/κ, where b is the value
at the origin and s the slope. Unlike A and C, these stay finite as κ passes through 0 and the curve becomes a line.
"""

import math
from dataclasses import dataclass

import numpy as np

from regcore.linalg.arrays import FloatArray

MAX_DECAY_EXPONENT = 25.0  # exp(−25) is about 1e-11, which no data can distinguish from 0.
# Below this κt, the closed form of the derivative suffers cancellation, and three terms of its series are accurate.
_SERIES_THRESHOLD = 1e-4
_MAX_LOG_AMPLITUDE = 690  # exp(±690) is about 10^±300, near the limits of a float.
_BINS_PER_OCTAVE = 16
_OCTAVE_COUNT = 50
_RATES_PER_OCTAVE = 4


@dataclass(frozen=True)
class Decay:
    """The curve function. `gap` is the distance in t from the origin to the nearest other x."""

    origin: float
    span: float
    gap: float
    offset: bool

    def __call__(self, parameters: FloatArray, x: FloatArray) -> FloatArray:
        """Return a (p + 1, n) array at `parameters` (p,) and `x` (n,): the derivative in each parameter, then the value."""
        coefficient, rate = parameters[:2]
        t = (x - self.origin) / self.span
        result = np.empty((len(parameters) + 1, len(x)))
        with np.errstate(all="ignore"):
            if not self.offset:
                result[0] = np.exp(-rate * t)
                result[2] = coefficient * result[0]
                result[1] = -t * result[2]
                return result
            integral = np.expm1(-rate * t) / -rate if rate else t
            result[0] = integral
            result[1] = (t - integral * (1 + rate * t)) * (coefficient / rate)
            if abs(rate) < _SERIES_THRESHOLD:
                z = rate * t
                series = -coefficient * t * t * (1 / 2 - z / 3 + z * z / 8)
                result[1] = np.where(np.abs(z) < _SERIES_THRESHOLD, series, result[1])
            result[2] = 1.0
            result[3] = parameters[2] + coefficient * integral
        return result

    def from_terms(self, terms: FloatArray) -> FloatArray:
        """Convert `terms`, (A, k) or (A, k, C), to the solver's parameters."""
        with np.errstate(all="ignore"):
            amplitude = terms[0] * np.exp(-terms[1] * self.origin)
            rate = terms[1] * self.span
            return np.array([-amplitude * rate, rate, amplitude + terms[2]] if self.offset else [amplitude, rate])

    def to_terms(self, parameters: FloatArray) -> FloatArray:
        """Convert `parameters`, indexed by the first axis, to A, k and any C. An A beyond the float range is NaN."""
        amplitude = self.compute_amplitude(parameters)
        k = parameters[1] / self.span
        exponent = np.log(np.abs(amplitude)) + k * self.origin
        is_representable = (np.abs(exponent) < _MAX_LOG_AMPLITUDE) | (amplitude == 0)
        amplitude_at_zero = np.where(is_representable, np.sign(amplitude) * np.exp(exponent), np.nan)
        return np.array([amplitude_at_zero, k, parameters[2] - amplitude] if self.offset else [amplitude_at_zero, k])

    def compute_amplitude(self, parameters: FloatArray) -> FloatArray:
        """Return the value of the exponential part at the origin, for `parameters`."""
        return np.asarray(-parameters[0] / parameters[1] if self.offset else parameters[0])

    def convert_covariance_root(self, parameters: FloatArray, root: FloatArray) -> FloatArray:
        """Convert the covariance `root` at `parameters` to A, k and any C, by the chain rule."""
        log_amplitude_row = root[0] / parameters[0]
        if self.offset:
            log_amplitude_row = log_amplitude_row - root[1] / parameters[1]
        k_row = root[1] / self.span
        rows = [self.to_terms(parameters)[0] * (log_amplitude_row + self.origin * k_row), k_row]
        if self.offset:
            rows.append(root[2] - self.compute_amplitude(parameters) * log_amplitude_row)
        return np.array(rows)

    def solve_for_x(self, parameters: FloatArray, value: float) -> float:
        """Return the x at which the curve with `parameters` equals `value`. It is not finite if there is none."""
        coefficient, rate = parameters[:2]
        with np.errstate(all="ignore"):
            if self.offset:
                integral = (value - parameters[2]) / coefficient
                t = -np.log1p(-rate * integral) / rate if rate else integral
            else:
                t = -np.log(value / coefficient) / rate
            return float(self.origin + t * self.span)


def find_start(x: FloatArray, y: FloatArray, *, offset: bool) -> tuple[Decay, FloatArray]:
    """Return the parameterization and starting parameters for `y` against `x`, with a constant term if `offset`.

    It searches a grid of all the decay and growth rates that the data can resolve. At a fixed rate, the other
    parameters are linear.
    """
    low = float(x.min())
    high = float(x.max())
    span = high - low
    center = float(y.mean()) if offset else 0.0
    y_scale = float(np.abs(y - center).max()) or 1.0
    y = (y - center) / y_scale
    candidates = []
    for origin, direction in ((low, 1), (high, -1)):
        distances, means, counts = _compute_log_bin_means(np.abs(x - origin) / span, y)
        max_octave = math.log2(MAX_DECAY_EXPONENT / distances[1])
        rates = 2 ** np.arange(-6, max_octave + 0.5, 1 / _RATES_PER_OCTAVE)
        curves = np.exp(-rates[:, None] * distances)
        curve_means = curves @ counts / len(y) if offset else np.zeros(len(rates))
        curves -= curve_means[:, None]
        cross_products = curves @ (counts * means)
        sums_of_squares = curves**2 @ counts
        explained = cross_products**2 / sums_of_squares
        best = int(np.argmax(explained))
        amplitude = cross_products[best] / sums_of_squares[best] * y_scale
        rate = direction * rates[best]
        start = [-amplitude * rate, rate, center + amplitude * (1 - curve_means[best])] if offset else [amplitude, rate]
        candidates.append((explained[best], Decay(origin, span, distances[1], offset), np.array(start)))
    return max(candidates, key=lambda candidate: candidate[0])[1:]


def _compute_log_bin_means(distances: FloatArray, y: FloatArray) -> tuple[FloatArray, FloatArray, FloatArray]:
    """Return each bin's mean distance, mean y and count. Unlike a sample, logarithmic bins cannot miss a fast decay."""
    octaves = np.log2(np.maximum(distances, 2.0**-_OCTAVE_COUNT)) + _OCTAVE_COUNT
    bins = (octaves * _BINS_PER_OCTAVE).astype(np.intp)
    counts = np.bincount(bins).astype(np.float64)
    is_used = counts > 0
    counts = counts[is_used]
    return np.bincount(bins, distances)[is_used] / counts, np.bincount(bins, y)[is_used] / counts, counts
