// One figure: its caption, and a Plotly plot that is updated incrementally where possible.

import { drawBatchedTraces, prepareForBatching } from "./batched_paths.js"
import { createButton, createElement, setText } from "./dom.js"
import { buildImageLayout } from "./image_layout.js"
import { canUpdateIncrementally, updateIncrementally } from "./incremental_update.js"
import { createLegendItem, getLegendEntry } from "./legend.js"
import { isDeepEqual } from "./packets.js"
import { arePlotlyInternalsUsable, getAxes } from "./plotly_internals.js"
import { plotlyLoaded } from "./plotly_loader.js"
import { buildSelectionTrace, toPlotlyTrace } from "./traces.js"

/** @typedef {{x: number[], y: number[]}} Outline the vertices of a lasso, in data coordinates */
/** @typedef {{data: any[], layout: any}} Figure */
/**
 * @typedef {object} ChartOptions
 * @property {any} template
 * @property {number} scale the factor for fonts, markers and lines
 * @property {number[] | null} selected row ids, or null if the view has no selection
 * @property {string} selectionColor
 * @property {string} zoomKey the zoom is reset when this changes
 */

const PLOTLY_CONFIG = {
  typesetMath: false,
  displayModeBar: false,
  showSendToCloud: false,
  showTips: false,
  doubleClick: false,
  scrollZoom: false,
}
const RESIZE_DEBOUNCE_MS = 120
const MIN_FONT_SIZE = 11
const CHARACTER_WIDTH_EM = 0.48
const COARSE_POINTER_QUERY = matchMedia("(pointer: coarse)")

/** Draw and discard a figure, because Plotly's first is much slower than later ones. */
export async function warmUpPlotly() {
  await plotlyLoaded
  if (document.querySelector(".live-view")) return
  const data = [
    { x: [0, 1], y: [0, 1], mode: "lines+markers" },
    { x: [0, 1], y: [0, 1], fill: "toself" },
  ]
  const layout = { xaxis: { title: { text: "x" }, automargin: true } }
  Plotly.purge(await Plotly.newPlot(createElement("div"), data, layout, PLOTLY_CONFIG))
}

export class Chart {
  /** @type {any} */ plot = createElement("div", { className: "live-plot" })
  surface = createElement("div", { className: "live-surface", role: "img" }, this.plot)
  title = createElement("strong")
  hint = createElement("small")
  legend = createElement("div", { className: "live-legend" })
  resetZoomButton = createButton("Reset zoom", () => this.setZoom({}))
  /** @type {Figure | null} */ figure = null
  /** @type {ChartOptions | null} */ options = null
  /** @type {{traces: any[], layout: any, aspectRatio: number} | null} */ drawn = null
  /** @type {Record<string, number[]>} */ zoomRanges = {}
  /** @type {import("./legend.js").LegendEntry[]} */ legendEntries = []
  size = { width: 0, height: 0 } // Cached, because reading it from the DOM forces a layout.
  resizeTimer = 0
  isDrawing = false
  needsRedraw = false

  /** @param {(rows: number[], outline: Outline) => void} onSelect called with a lasso and the drawn row ids inside it */
  constructor(onSelect) {
    this.onSelect = onSelect
    this.resetZoomButton.hidden = true
    const downloadButtons = ["PNG", "SVG"].map(format =>
      createButton(format, () => this.downloadImage(format.toLowerCase()), `Download this figure as ${format}`),
    )
    const downloads = createElement("span", { className: "live-downloads" }, ...downloadButtons)
    const actions = createElement("span", { className: "live-actions" }, this.resetZoomButton, downloads)
    const caption = createElement("figcaption", {}, createElement("div", {}, this.title, this.hint), this.legend)
    this.element = createElement("figure", {}, caption, this.surface, actions)
    this.resizeObserver = new ResizeObserver(() => this.handleResize())
    this.resizeObserver.observe(this.surface)
  }

  /**
   * @param {Figure} figure
   * @param {ChartOptions} options
   * @param {boolean} freezeAxes keep the current layout, as during a drag
   */
  setFigure(figure, options, freezeAxes) {
    if (options.zoomKey !== this.options?.zoomKey) {
      this.zoomRanges = {}
    } else if (freezeAxes) {
      figure = { ...figure, layout: { ...this.figure?.layout, meta: figure.layout.meta } }
    }
    this.figure = figure
    this.options = options
    this.updateCaption(figure)
    this.requestDraw()
  }

  /** @param {Figure} figure */
  updateCaption({ data, layout: { meta, xaxis, yaxis } }) {
    const entries = data.filter(trace => trace.showlegend).map(getLegendEntry)
    if (!isDeepEqual(entries, this.legendEntries)) this.legend.replaceChildren(...entries.map(createLegendItem))
    this.legendEntries = entries
    setText(this.title, meta.title)
    setText(this.hint, meta.hint)
    const axisNames = xaxis.title.text && yaxis.title.text ? ` ${yaxis.title.text} against ${xaxis.title.text}.` : ""
    const traceNames = entries.map(entry => entry.label).join(", ") || meta.title
    const label = `${meta.title}.${axisNames} Shows ${traceNames}.`
    if (this.surface.ariaLabel !== label) this.surface.ariaLabel = label
  }

  /** Draw the latest figure. Requests made during a draw are coalesced into one more. */
  async requestDraw() {
    this.needsRedraw = true
    if (this.isDrawing) return
    this.isDrawing = true
    try {
      await plotlyLoaded // Yielding also lets the other charts set their captions, which affect this one's size.
      while (this.needsRedraw && this.figure && this.options) {
        this.needsRedraw = false
        await this.drawFigure(this.figure, this.options)
      }
    } finally {
      this.isDrawing = false
    }
  }

  /**
   * @param {Figure} figure
   * @param {ChartOptions} options
   */
  async drawFigure(figure, options) {
    const isSelectable = Boolean(options.selected) && figure.data.some(trace => trace.meta.rows)
    const traces = isSelectable
      ? [...figure.data, buildSelectionTrace(figure.data, new Set(options.selected), options.selectionColor)]
      : figure.data
    const aspectRatio = this.getAspectRatio()
    const prepareTrace = (/** @type {any} */ trace) =>
      prepareForBatching(toPlotlyTrace(trace, options.scale, aspectRatio))
    const previous = this.drawn
    this.drawn = { traces, layout: this.buildLayout(figure.layout, options, isSelectable), aspectRatio }

    if (previous?.traces.length === traces.length && isDeepEqual(previous.layout, this.drawn.layout)) {
      const hasNewAspectRatio = aspectRatio !== previous.aspectRatio
      const changedIndices = [...traces.keys()].filter(
        i => !isDeepEqual(traces[i], previous.traces[i]) || (traces[i].meta.squares && hasNewAspectRatio),
      )
      if (changedIndices.length === 0) return
      if (changedIndices.every(i => canUpdateIncrementally(traces[i], previous.traces[i]))) {
        if (updateIncrementally(this.plot, new Map(changedIndices.map(i => [i, prepareTrace(traces[i])])))) return
      }
    }

    this.measureSize() // Waiting for the ResizeObserver to report a new size would mean drawing twice.
    if (!this.size.width) {
      this.drawn = null
      return
    }
    this.drawn.layout = this.buildLayout(figure.layout, options, isSelectable)
    await this.redrawPlot(traces.map(prepareTrace), this.drawn.layout)
    if (this.getAspectRatio() !== aspectRatio) this.needsRedraw = true // Residual squares depend on it.
  }

  /**
   * @param {any[]} traces
   * @param {any} layout
   */
  async redrawPlot(traces, layout) {
    const isFirstDraw = !this.plot.on
    const usesInternals = arePlotlyInternalsUsable()
    const plotlyLayout = structuredClone(layout)
    // A failed incremental update may have stored new data without drawing it, which Plotly's diff would miss.
    if (!usesInternals) plotlyLayout.datarevision = performance.now()
    await Plotly.react(this.plot, traces, plotlyLayout, PLOTLY_CONFIG)
    if (isFirstDraw) this.addPlotListeners()
    if (usesInternals && !arePlotlyInternalsUsable()) {
      // `traces` were prepared for batched paths that could not be drawn.
      this.drawn = null
      this.needsRedraw = true
    }
  }

  /**
   * @param {any} figureLayout
   * @param {ChartOptions} options
   * @param {boolean} isSelectable
   */
  buildLayout({ title, meta, ...figureLayout }, { template, scale }, isSelectable) {
    const { width, height } = this.size
    const { font, margin } = template.layout
    const fontSize = font.size * scale
    const pointerDragMode = isSelectable ? "lasso" : "zoom"
    const layout = {
      template,
      width,
      height,
      dragmode: COARSE_POINTER_QUERY.matches ? false : pointerDragMode, // On a touch screen a drag scrolls the page.
      showlegend: false,
      font: { size: fontSize },
      ...figureLayout,
      margin: { l: margin.l * scale, b: margin.b * scale, ...figureLayout.margin },
    }
    for (const [name, length] of Object.entries({ xaxis: width, yaxis: height })) {
      layout[name] = { ...layout[name], title: fitAxisTitle(layout[name].title.text, length - 3 * fontSize, fontSize) }
      if (name in this.zoomRanges) layout[name].range = this.zoomRanges[name]
    }
    this.resetZoomButton.hidden = Object.keys(this.zoomRanges).length === 0
    return layout
  }

  handleResize() {
    // Debounced, because the page often reflows just before it sends another figure.
    clearTimeout(this.resizeTimer)
    const redrawAtNewSize = () => {
      this.measureSize()
      this.requestDraw()
    }
    this.resizeTimer = setTimeout(redrawAtNewSize, this.drawn ? RESIZE_DEBOUNCE_MS : 0)
  }

  measureSize() {
    this.size = { width: this.surface.clientWidth, height: this.surface.clientHeight }
  }

  /** Make the next draw a full one, which measures the size again. */
  invalidateSize() {
    this.size.width = 0
  }

  /** Return the x distance that is as long on screen as one unit of y, or 0 before the first draw. */
  getAspectRatio() {
    const axes = getAxes(this.plot)
    return axes ? axes[1].pixelsPerUnit / axes[0].pixelsPerUnit : 0
  }

  addPlotListeners() {
    drawBatchedTraces(this.plot)
    this.plot.on("plotly_afterplot", () => drawBatchedTraces(this.plot))
    this.plot.on("plotly_relayout", (/** @type {object} */ changes) => this.handleRelayout(changes))
    this.plot.on("plotly_doubleclick", () => this.setZoom({}))
    this.plot.on("plotly_selected", (/** @type {any} */ selection) => this.handleSelection(selection))
  }

  /** @param {object} changes */
  handleRelayout(changes) {
    const zoomedAxes = ["xaxis", "yaxis"].filter(name => `${name}.range[0]` in changes || `${name}.range[1]` in changes)
    if (zoomedAxes.length === 0) return
    const ranges = Object.fromEntries(zoomedAxes.map(name => [name, [...this.plot.layout[name].range]]))
    this.setZoom({ ...this.zoomRanges, ...ranges })
  }

  /** @param {{lassoPoints?: Outline, points: any[]} | undefined} selection */
  handleSelection(selection) {
    if (!selection?.lassoPoints) return
    const points = selection.points.filter(point => this.drawn?.traces[point.curveNumber].meta.rows)
    const rows = points.map(point => point.customdata)
    this.onSelect(rows, selection.lassoPoints)
    this.drawn = null // A full redraw clears the lasso's outline and dimming.
    this.requestDraw()
  }

  /** @param {Record<string, number[]>} zoomRanges by axis name */
  setZoom(zoomRanges) {
    this.zoomRanges = zoomRanges
    this.requestDraw()
  }

  /** @param {string} format */
  downloadImage(format) {
    if (!this.figure || !this.options || !this.drawn) return
    const { title, meta } = this.figure.layout
    const { scale } = this.options
    const data = this.drawn.traces.map(trace => toPlotlyTrace(trace, scale, this.getAspectRatio()))
    const labels = this.legendEntries.map(entry => entry.label)
    const layout = buildImageLayout({ ...this.plot.layout, title }, meta.title, labels)
    const { width, height } = layout
    Plotly.downloadImage({ data, layout }, { format, width, height, scale: format === "png" ? 2 : 1, filename: meta.title })
  }

  dispose() {
    this.resizeObserver.disconnect()
    this.figure = null
    if (this.plot.on) Plotly.purge(this.plot)
    this.element.remove()
  }
}

/**
 * Return an axis title that fits `maxLength` pixels: wrapped onto two lines, and then in a smaller font, as needed.
 * @param {string} text
 * @param {number} maxLength
 * @param {number} fontSize
 */
function fitAxisTitle(text, maxLength, fontSize) {
  const breakIndex = text.includes(" (") ? text.lastIndexOf(" (") : text.lastIndexOf(" ", text.length * 0.6)
  const getMaxFontSize = (/** @type {string} */ line) => Math.floor(maxLength / (CHARACTER_WIDTH_EM * line.length))
  const isSingleLine = getMaxFontSize(text) >= fontSize || breakIndex < 0
  const lines = isSingleLine ? [text] : [text.slice(0, breakIndex), text.slice(breakIndex + 1)]
  const size = Math.max(MIN_FONT_SIZE, Math.min(fontSize, ...lines.map(getMaxFontSize)))
  return { text: lines.join("<br>"), font: { size } }
}
