// Updates traces that are already drawn, without a full redraw.
//
// Plotly.animate does the same, but first revalidates every trace and the layout, which takes four fifths of its time.
// A browser test checks that the result equals a full redraw.

import { drawBatchedTrace } from "./batched_paths.js"
import { isDeepEqual } from "./packets.js"
import { DATA_KEYS, MARKER_KEYS, tryWithInternals, updateTraces } from "./plotly_internals.js"

const SUPPORTED_TRACE_TYPES = ["scatter", "bar"]

/**
 * Return whether `updateIncrementally` can turn `previous` into `trace`.
 * @param {any} trace
 * @param {any} previous
 */
export function canUpdateIncrementally(trace, previous) {
  const isExempt = (/** @type {string} */ key) =>
    key === "meta" || (key === "marker" && differsOnlyIn(trace.marker, previous.marker, MARKER_KEYS))
  return SUPPORTED_TRACE_TYPES.includes(trace.type) && differsOnlyIn(trace, previous, DATA_KEYS, isExempt)
}

/**
 * @param {any} plot
 * @param {Map<number, any>} tracesByIndex
 * @returns {boolean} false if the plot needs Plotly.react instead
 */
export function updateIncrementally(plot, tracesByIndex) {
  /** @type {(index: number, trace: any) => boolean} */
  const isRestyled = (index, trace) => !isDeepEqual(trace.marker, plot.data[index].marker)
  return tryWithInternals(plot, () => updateTraces(plot, tracesByIndex, isRestyled, drawBatchedTrace))
}

/**
 * @param {any} current
 * @param {any} previous
 * @param {string[]} variableKeys keys whose values may change, but not their types
 * @param {(key: string) => boolean} isExempt called for any other key that differs
 */
function differsOnlyIn(current, previous, variableKeys, isExempt = () => false) {
  const keys = Object.keys(current)
  if (keys.length !== Object.keys(previous ?? {}).length) return false
  return keys.every(key => {
    if (variableKeys.includes(key)) return typeof current[key] === typeof previous[key]
    return isDeepEqual(current[key], previous[key]) || isExempt(key)
  })
}
