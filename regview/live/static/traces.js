// Converts the traces that Python sends, with their `meta` instructions, into traces that Plotly can draw.

const VERTICES_PER_SQUARE = 6 // Four corners, the first corner again, and a gap.

/**
 * @param {any} trace
 * @param {number} scale the factor for marker sizes and line widths
 * @param {number} aspectRatio the x distance that is as long on screen as one unit of y
 */
export function toPlotlyTrace(trace, scale, aspectRatio) {
  const result = { ...trace, meta: null }
  const { upto: visibleCount, squares: fittedValues } = trace.meta
  if (visibleCount !== undefined) {
    for (const key of ["x", "y"]) {
      if (trace[key]) result[key] = trace[key].slice(0, visibleCount)
    }
  }
  if (fittedValues) Object.assign(result, buildSquareOutlines(trace.x, trace.y, fittedValues, aspectRatio))
  if (result.x?.length === 0) {
    // Plotly hides an empty trace, and only a full redraw would show it again.
    result.x = [null]
    result.y = [null]
  }
  if (trace.marker) result.marker = { ...trace.marker }
  if (typeof trace.marker?.size === "number") result.marker.size *= scale
  if (trace.line?.width) result.line = { ...trace.line, width: trace.line.width * scale }
  return result
}

/**
 * Return a trace that circles the points of `traces` whose row ids are in `selectedRows`.
 * @param {any[]} traces
 * @param {Set<number>} selectedRows
 * @param {string} color
 */
export function buildSelectionTrace(traces, selectedRows, color) {
  const x = []
  const y = []
  for (const trace of traces.filter(({ meta }) => meta.rows)) {
    for (let index = 0; index < trace.customdata.length; index++) {
      if (!selectedRows.has(trace.customdata[index])) continue
      x.push(trace.x[index])
      y.push(trace.y[index])
    }
  }
  return {
    type: "scatter",
    mode: "markers",
    name: "Selected",
    x,
    y,
    marker: { symbol: "circle-open", size: 15, color, line: { width: 2.5 } },
    hoverinfo: "skip",
    showlegend: false,
    meta: {},
  }
}

/**
 * Return the outlines of on-screen squares that have the residuals as one side.
 * @param {number[]} x
 * @param {number[]} y
 * @param {number[]} fitted
 * @param {number} aspectRatio
 */
function buildSquareOutlines(x, y, fitted, aspectRatio) {
  const outlineX = new Float64Array(VERTICES_PER_SQUARE * x.length)
  const outlineY = new Float64Array(VERTICES_PER_SQUARE * x.length)
  for (let i = 0; i < x.length; i++) {
    // Positive residuals extend to the left and negative ones to the right, so that squares clear a rising line.
    const oppositeX = x[i] - (y[i] - fitted[i]) * aspectRatio
    outlineX.set([x[i], x[i], oppositeX, oppositeX, x[i], NaN], VERTICES_PER_SQUARE * i)
    outlineY.set([y[i], fitted[i], fitted[i], y[i], y[i], NaN], VERTICES_PER_SQUARE * i)
  }
  return { x: outlineX, y: outlineY }
}
