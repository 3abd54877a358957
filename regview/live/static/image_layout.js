// The layout of a downloaded figure, which needs Plotly's own title and legend in place of the HTML ones.

import { createElement } from "./dom.js"

// An image cannot load the page's web font, so text that was measured in it would overlap.
const FONT_FAMILY = "Arial, Helvetica, sans-serif"
const TITLE_FONT_EM = 1.2
const TITLE_HEIGHT_EM = 3
const LEGEND_ROW_HEIGHT_EM = 1.6
const LEGEND_PADDING_PIXELS = 70 // The swatch, and the gaps on both sides.

/**
 * Return `layout` enlarged by a band for the title and a column for the legend, so that the plot keeps its size.
 * @param {any} layout
 * @param {string} titleText
 * @param {string[]} legendLabels
 */
export function buildImageLayout(layout, titleText, legendLabels) {
  const { size } = layout.font
  const margin = { ...layout.template.layout.margin, ...layout.margin }
  const labelWidths = legendLabels.map(label => measureTextWidth(label, size) + LEGEND_PADDING_PIXELS)
  const titleWidth = measureTextWidth(titleText, TITLE_FONT_EM * size) + 2 * size
  const addedWidth = Math.ceil(Math.max(0, titleWidth - layout.width, ...labelWidths))
  const titleHeight = TITLE_HEIGHT_EM * size
  const legendHeight = (legendLabels.length + 1) * LEGEND_ROW_HEIGHT_EM * size
  return {
    ...layout,
    width: layout.width + addedWidth,
    height: Math.ceil(Math.max(layout.height, legendHeight + margin.t + margin.b) + titleHeight),
    margin: { ...margin, t: margin.t + titleHeight, r: margin.r + addedWidth },
    font: { size, family: FONT_FAMILY },
    title: { ...layout.title, font: { size: TITLE_FONT_EM * size }, y: 1, yanchor: "top", pad: { t: size } },
    showlegend: legendLabels.length > 0,
    legend: { orientation: "v", x: 1, xanchor: "left", y: 1, yanchor: "top", traceorder: "normal" },
  }
}

/**
 * @param {string} text
 * @param {number} fontSize
 */
function measureTextWidth(text, fontSize) {
  const context = /** @type {CanvasRenderingContext2D} */ (createElement("canvas").getContext("2d"))
  context.font = `${fontSize}px ${FONT_FAMILY}`
  return context.measureText(text).width
}
