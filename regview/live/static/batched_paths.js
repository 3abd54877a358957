// Draws many markers or segments as a few SVG paths. Plotly creates an element for each, which dominates a redraw.
//
// Plotly keeps every point, so hover and lasso selection work. It is told to draw only one marker or one unbroken line.

import { clamp } from "./math.js"
import { arePlotlyInternalsUsable, getDrawnTrace, getPixelPositions, tryWithInternals } from "./plotly_internals.js"

const MAX_UNBATCHED_MARKERS = 150
const PATH_COUNT = 12 // Opacity accumulates between paths but not within one, so several are needed to show density.
const MAX_COORDINATE = 1e6 // Browsers misrender paths with larger pixel coordinates.
const GROUP_CLASS = "batched-paths"

/**
 * Each marker is the line cap of a segment of negligible length.
 * @type {Record<string, {lineCap: string, segment: string, widthFactor: number}>}
 */
const MARKER_STROKES = {
  circle: { lineCap: "round", segment: "h0", widthFactor: 1 },
  square: { lineCap: "square", segment: "h.01", widthFactor: 1 },
  diamond: { lineCap: "square", segment: "l.01,.01", widthFactor: 0.92 },
}

/**
 * Return `trace` with Plotly's own drawing minimized, if `drawBatchedTrace` can draw it instead.
 * @param {any} trace
 */
export function prepareForBatching(trace) {
  if (!arePlotlyInternalsUsable()) return trace
  const { mode, x, marker, line, fill } = trace
  if (mode === "lines" && (line?.shape ?? "linear") === "linear" && (fill ?? "toself") === "toself") {
    // A trailing NaN identifies a trace of separate segments.
    return { ...trace, connectgaps: x.length > 2 && Number.isNaN(x[x.length - 1]) }
  }
  if (mode !== "markers" || !marker) return trace
  const isUniform = typeof marker.color === "string" && typeof marker.size === "number" && !marker.line
  const isBatched = x.length > MAX_UNBATCHED_MARKERS && isUniform && marker.symbol in MARKER_STROKES
  return { ...trace, marker: { ...marker, maxdisplayed: isBatched ? 1 : 0 } }
}

/**
 * Call this after each time Plotly draws `plot`.
 * @param {any} plot
 */
export function drawBatchedTraces(plot) {
  tryWithInternals(plot, () => {
    for (const index of plot.data.keys()) drawBatchedTrace(plot, index)
  })
}

/**
 * Replace what Plotly drew of a trace with batched paths.
 * @param {any} plot
 * @param {number} index
 * @returns {boolean} false if the trace is not batched, or Plotly has yet to create its elements
 */
export function drawBatchedTrace(plot, index) {
  const drawn = getDrawnTrace(plot, index)
  if (!drawn) return false
  drawn.group.querySelector(`.${GROUP_CLASS}`)?.remove()
  if (drawn.connectgaps) {
    if (drawn.lines.length !== 1) return false
    drawSegments([...drawn.lines, ...drawn.fills], formatCoordinates(plot, index))
    return true
  }
  if (!drawn.marker?.maxdisplayed) return false
  drawn.markerGroup?.replaceChildren()
  drawMarkers(drawn.group, formatCoordinates(plot, index), drawn.marker)
  return true
}

/**
 * Return "x,y" in pixels for each point, and "" for each gap.
 * @param {any} plot
 * @param {number} index
 */
function formatCoordinates(plot, index) {
  const limitCoordinate = (/** @type {number} */ pixel) => clamp(pixel, -MAX_COORDINATE, MAX_COORDINATE)
  return getPixelPositions(plot, index).map(([x, y]) =>
    Number.isFinite(x + y) ? `${limitCoordinate(x)},${limitCoordinate(y)}` : "",
  )
}

/**
 * @param {Element[]} paths
 * @param {string[]} coordinates
 */
function drawSegments(paths, coordinates) {
  const commands = coordinates.map((point, index) => point && (coordinates[index - 1] ? "L" : "M") + point)
  const pathData = commands.join("")
  for (const path of paths) path.setAttribute("d", pathData)
}

/**
 * @param {SVGGElement} parent
 * @param {string[]} coordinates
 * @param {any} marker
 */
function drawMarkers(parent, coordinates, { symbol, color, opacity, size }) {
  const { lineCap, segment, widthFactor } = MARKER_STROKES[symbol]
  const pathData = Array(PATH_COUNT).fill("")
  coordinates.forEach((point, index) => {
    if (point) pathData[index % PATH_COUNT] += `M${point}${segment}`
  })
  const paths = pathData.map(data => `<path d="${data}"/>`).join("")
  parent.insertAdjacentHTML("beforeend", `<g class="${GROUP_CLASS}">${paths}</g>`)
  Object.assign(/** @type {SVGGElement} */ (parent.lastChild).style, {
    fill: "none",
    stroke: color,
    strokeOpacity: opacity,
    strokeWidth: size * widthFactor,
    strokeLinecap: lineCap,
  })
}
