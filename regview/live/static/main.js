// Entry point of the Streamlit component. Streamlit calls it after every rerun; the LiveView outlives the calls.

import { warmUpPlotly } from "./chart.js"
import { createElement } from "./dom.js"
import { LiveView } from "./live_view.js"
import { loadPlotly } from "./plotly_loader.js"

/**
 * @typedef {object} Component the argument that `st.components.v2` supplies
 * @property {Uint8Array | "preload"} data a packet, or the request to load scripts ahead of the first packet
 * @property {HTMLElement} parentElement
 * @property {(key: string, value: any) => void} setStateValue reruns the page
 */

/**
 * @typedef {object} Endpoints URLs relative to the document, from component.py
 * @property {string} plotly
 * @property {string | null} websocket null when the server has no websocket route
 */

const stylesheetUrl = new URL("live_view.css", import.meta.url).href
await new Promise(onload =>
  document.head.append(createElement("link", { rel: "stylesheet", href: stylesheetUrl, onload })),
)

/** @type {WeakMap<HTMLElement, LiveView>} */
const viewsByParent = new WeakMap()

/**
 * Show a packet in the component's LiveView, and return the cleanup function.
 * @param {Component} component
 * @param {Endpoints} endpoints
 */
export function renderComponent({ data, parentElement, setStateValue }, endpoints) {
  loadPlotly(endpoints.plotly)
  if (data === "preload") {
    warmUpPlotly()
    return
  }
  const view = viewsByParent.get(parentElement) ?? new LiveView(parentElement, endpoints.websocket)
  viewsByParent.set(parentElement, view)
  view.channel.setStateValue = setStateValue
  view.receivePacket(data)
  return () => {
    if (!parentElement.isConnected) view.dispose()
  }
}
