// Loads plotly.js once. It defines the global `Plotly`.

import { createElement } from "./dom.js"

/** @type {PromiseWithResolvers<unknown>} */
const loading = Promise.withResolvers()
let isRequested = false

/** Resolves when `Plotly` is defined. */
export const plotlyLoaded = loading.promise

/** @param {string} url */
export function loadPlotly(url) {
  if (isRequested) return
  isRequested = true
  document.head.append(createElement("script", { src: url, onload: loading.resolve, onerror: loading.reject }))
}
