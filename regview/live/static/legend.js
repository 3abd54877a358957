// A figure's legend in HTML, which wraps on a narrow screen where Plotly's would not.

import { createElement } from "./dom.js"

/** @typedef {{label: string, swatchClass: string, glyph: string, color: string}} LegendEntry */

/** @type {Record<string, string>} */
const GLYPHS_BY_SYMBOL = {
  "circle-open": "○",
  diamond: "◆",
  square: "■",
  star: "★",
  x: "✖",
  cross: "✚",
  "triangle-up": "▲",
  "triangle-down": "▼",
  pentagon: "⬟",
}
/** @type {Record<string, string>} */
const CLASSES_BY_DASH = { solid: "solid", dot: "dotted" }

/**
 * @param {any} trace
 * @returns {LegendEntry}
 */
export function getLegendEntry({ meta, marker, line, mode, type, fill, fillcolor }) {
  const { label } = meta
  const color = [marker?.color, line?.color].find(value => typeof value === "string") ?? "currentColor"
  if (fill || type === "bar") {
    return { label, swatchClass: "area", glyph: "", color: meta.squares ? color : (fillcolor ?? color) }
  }
  if (mode?.includes("lines")) {
    return { label, swatchClass: CLASSES_BY_DASH[line.dash] ?? "dashed", glyph: "", color: line.color }
  }
  if (meta.drag) return { label, swatchClass: "glyph", glyph: "○", color: marker.line.color }
  return { label, swatchClass: "glyph", glyph: GLYPHS_BY_SYMBOL[marker?.symbol] ?? "●", color }
}

/** @param {LegendEntry} entry */
export function createLegendItem({ label, swatchClass, glyph, color }) {
  const swatch = createElement("i", { className: swatchClass, ariaHidden: "true" }, glyph)
  swatch.style.color = color
  return createElement("span", {}, swatch, label)
}
