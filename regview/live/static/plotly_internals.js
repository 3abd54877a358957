// The only module that uses private properties of plotly.js, or the structure of the SVG that it draws.
//
// If a release lacks them, `arePlotlyInternalsUsable` becomes false. Charts then redraw with Plotly.react, and
// `getAxes` derives the scales from the public layout.

/**
 * @typedef {object} Axis
 * @property {number} offset the axis's first pixel, from the left or top of the plot
 * @property {number} length in pixels
 * @property {number} pixelsPerUnit
 * @property {(value: number) => number} toPixel relative to `offset`
 * @property {(pixel: number) => number} toValue
 */

/** Trace attributes that `updateTraces` can change. */
export const DATA_KEYS = ["x", "y", "text", "hovertext", "customdata", "base", "width", "textposition"]
/** Marker attributes that `updateTraces` can change. */
export const MARKER_KEYS = ["color", "size", "symbol", "opacity"]

let areInternalsUsable = true

export function arePlotlyInternalsUsable() {
  return areInternalsUsable
}

/**
 * Run `action`, which uses the internals of the drawn `plot`. If they are absent or it throws, stop using them.
 * @param {any} plot
 * @param {() => void} action
 * @returns {boolean} whether `action` completed
 */
export function tryWithInternals(plot, action) {
  if (!areInternalsUsable) return false
  try {
    assertInternals(plot)
    action()
  } catch (error) {
    console.warn("plotly.js internals are unavailable; falling back to Plotly.react.", error)
    areInternalsUsable = false
  }
  return areInternalsUsable
}

/** @param {any} plot */
function assertInternals(plot) {
  const isDrawable = (/** @type {any} */ trace) => trace.visible !== true || (trace._module?.calc && trace._module.plot)
  if (!plot._fullLayout?._plots || !plot.calcdata || !plot._fullData?.every(isDrawable)) {
    throw new TypeError("The plot lacks _fullLayout._plots, calcdata or _fullData[]._module.")
  }
}

/**
 * Return the x and y axes of `plot`, or null before it is drawn.
 * @param {any} plot
 * @returns {Axis[] | null}
 */
export function getAxes(plot) {
  const axes = [plot._fullLayout?.xaxis, plot._fullLayout?.yaxis]
  if (!axes.every(axis => axis?.c2p && axis.p2c && axis._offset !== undefined && axis._length && axis._m)) {
    return deriveAxesFromLayout(plot)
  }
  return axes.map(axis => ({
    offset: axis._offset,
    length: axis._length,
    pixelsPerUnit: Math.abs(axis._m),
    toPixel: axis.c2p,
    toValue: axis.p2c,
  }))
}

/**
 * @param {any} plot
 * @returns {Axis[] | null}
 */
function deriveAxesFromLayout(plot) {
  const { xaxis, yaxis } = plot.layout ?? {}
  const plotArea = plot.querySelector(".nsewdrag")
  if (!xaxis?.range || !yaxis?.range || !plotArea) return null
  const [left, top, width, height] = ["x", "y", "width", "height"].map(name => Number(plotArea.getAttribute(name)))
  return [
    createAxis(left, width, xaxis.range, xaxis.type === "log"),
    createAxis(top, height, yaxis.range.toReversed(), yaxis.type === "log"),
  ]
}

/**
 * @param {number} offset
 * @param {number} length
 * @param {number[]} range the values at pixels 0 and `length`, as base-10 logarithms if `isLogarithmic`
 * @param {boolean} isLogarithmic
 * @returns {Axis}
 */
function createAxis(offset, length, [start, end], isLogarithmic) {
  const slope = length / (end - start)
  return {
    offset,
    length,
    pixelsPerUnit: Math.abs(slope),
    toPixel: value => ((isLogarithmic ? Math.log10(value) : value) - start) * slope,
    toValue: pixel => (isLogarithmic ? 10 ** (start + pixel / slope) : start + pixel / slope),
  }
}

/**
 * Replace traces of a drawn plot by running only their own calculation and drawing steps.
 * @param {any} plot
 * @param {Map<number, any>} tracesByIndex traces that differ from the drawn ones only in DATA_KEYS and MARKER_KEYS
 * @param {(index: number, trace: any) => boolean} isRestyled whether a trace's markers need more than repositioning
 * @param {(plot: any, index: number) => boolean} drawBatched draws a trace in place of Plotly, if it can
 */
export function updateTraces(plot, tracesByIndex, isRestyled, drawBatched) {
  let barTrace = null
  for (const [index, trace] of tracesByIndex) {
    const needsRestyle = isRestyled(index, trace)
    const fullTrace = recalculateTrace(plot, index, trace)
    if (trace.type === "bar") {
      barTrace = fullTrace
      continue
    }
    if (drawBatched(plot, index)) continue
    if (!needsRestyle && translateMarkers(plot, index)) continue
    const subplot = getSubplot(plot, fullTrace)
    fullTrace._module.plot(plot, subplot, [plot.calcdata[index]], subplot.plot.select(".scatterlayer"), { duration: 0 })
    drawBatched(plot, index)
  }
  if (barTrace) redrawBars(plot, barTrace)
}

/**
 * @param {any} plot
 * @param {number} index
 * @param {any} trace
 */
function recalculateTrace(plot, index, trace) {
  const fullTrace = plot._fullData[index]
  plot.data[index] = trace
  for (const key of DATA_KEYS) {
    if (key in trace) fullTrace[key] = trace[key]
  }
  if (fullTrace.marker) {
    const marker = trace.marker ?? {}
    for (const key of MARKER_KEYS) {
      if (key in marker) fullTrace.marker[key] = marker[key]
    }
    fullTrace.marker.maxdisplayed = marker.maxdisplayed
  }
  fullTrace.connectgaps = trace.connectgaps
  fullTrace._length = Math.min(trace.x.length, trace.y.length)
  const points = fullTrace._module.calc(plot, fullTrace)
  Object.assign(points[0], { trace: fullTrace, t: points[0].t ?? {} })
  plot.calcdata[index] = points
  return fullTrace
}

/**
 * Redraw all bar traces, because each one's position depends on the others.
 * @param {any} plot
 * @param {any} fullTrace any of them
 */
function redrawBars(plot, fullTrace) {
  const subplot = getSubplot(plot, fullTrace)
  const barData = plot.calcdata.filter((/** @type {any} */ points) => points[0].trace.type === "bar")
  fullTrace._module.crossTraceCalc(plot, subplot)
  fullTrace._module.plot(plot, subplot, barData, subplot.plot.select(".barlayer"))
  fullTrace._module.style(plot)
}

/**
 * Reposition a trace's existing marker elements without restyling them.
 * @param {any} plot
 * @param {number} index
 * @returns {boolean} false if the trace needs a redraw instead
 */
function translateMarkers(plot, index) {
  const fullTrace = plot._fullData[index]
  if (fullTrace.mode !== "markers" || fullTrace.error_x?.visible || fullTrace.error_y?.visible) return false
  const markers = plot.querySelectorAll(`.trace${fullTrace.uid} .point`)
  const positions = getPixelPositions(plot, index)
  if (markers.length !== positions.length || !positions.every(([x, y]) => Number.isFinite(x + y))) return false
  positions.forEach((position, pointIndex) => {
    const marker = markers[pointIndex]
    const transform = `translate(${position})`
    marker.__data__ = plot.calcdata[index][pointIndex]
    if (marker.getAttribute("transform") !== transform) marker.setAttribute("transform", transform)
  })
  return true
}

/**
 * Return [x, y] in pixels for each point of a trace. A gap has non-finite coordinates.
 * @param {any} plot
 * @param {number} index
 * @returns {number[][]}
 */
export function getPixelPositions(plot, index) {
  const { xaxis, yaxis } = getSubplot(plot, plot._fullData[index])
  return plot.calcdata[index].map((/** @type {any} */ point) => [xaxis.c2p(point.x), yaxis.c2p(point.y)])
}

/**
 * Return the SVG elements and resolved attributes of a scatter trace, or null if Plotly did not draw it.
 * @param {any} plot
 * @param {number} index
 */
export function getDrawnTrace(plot, index) {
  const { uid, marker, connectgaps } = plot._fullData[index]
  /** @type {SVGGElement | null} */
  const group = plot.querySelector(`.trace${uid}`)
  if (!group) return null
  return {
    group,
    marker,
    connectgaps,
    markerGroup: group.querySelector(".points"),
    lines: group.querySelectorAll(".js-line"),
    fills: group.querySelectorAll(".js-fill"),
  }
}

/**
 * @param {any} plot
 * @param {any} fullTrace
 */
function getSubplot(plot, fullTrace) {
  return plot._fullLayout._plots[fullTrace.xaxis + fullTrace.yaxis]
}
