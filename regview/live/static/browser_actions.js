// Entry point of the hidden component that widgets/browser_actions.py mounts.

import { createElement } from "./dom.js"
import { isOverlayOpen, isScriptIdle } from "./streamlit_state.js"

const FOCUS_TIMEOUT_MS = 5000

/** @type {Record<string, string>} by action; Streamlit may render a component again with the same data */
const lastTokens = {}
/** @type {{selector: string, parentElement: HTMLElement} | undefined} */
let escapeBinding

addEventListener(
  "keydown",
  event => {
    if (event.key !== "Escape" || event.repeat || !escapeBinding?.parentElement.isConnected || isOverlayOpen()) return
    findElement(escapeBinding.selector)?.click()
  },
  { capture: true }, // Before the key closes an overlay.
)

/**
 * @param {object} component the argument that `st.components.v2` supplies
 * @param {Record<string, string>} component.data an `action` and its fields
 * @param {HTMLElement} component.parentElement
 */
export function renderComponent({ data, parentElement }) {
  const previousToken = lastTokens[data.action]
  lastTokens[data.action] = data.token
  if (data.action === "escape") escapeBinding = { selector: data.selector, parentElement }
  if (data.token === previousToken) return
  if (data.action === "download") downloadText(data)
  if (data.action === "focus" && previousToken) moveFocus(data.selector, data.token)
}

/** @param {Record<string, string>} file */
function downloadText({ filename, text, mimeType }) {
  const href = URL.createObjectURL(new Blob([text], { type: mimeType }))
  createElement("a", { href, download: filename }).click()
  URL.revokeObjectURL(href)
}

/**
 * Wait until the run has ended and `selector` matches, because Streamlit renders some widgets later.
 * @param {string} selector
 * @param {string} token a newer one cancels the wait
 */
async function moveFocus(selector, token) {
  const deadline = performance.now() + FOCUS_TIMEOUT_MS
  do await new Promise(requestAnimationFrame)
  while (!(isScriptIdle() && findElement(selector)) && performance.now() < deadline)
  const isFocusElsewhere = document.activeElement?.matches(":not(body, .stForm *, [data-testid=stMain])")
  if (token === lastTokens.focus && !isFocusElsewhere) findElement(selector)?.focus()
}

/**
 * @param {string} selector
 * @returns {HTMLElement | null}
 */
function findElement(selector) {
  return document.querySelector(selector)
}
