// The state of Streamlit's connection and script, which it publishes only as attributes of its root element.

const CONNECTION_ATTRIBUTE = "data-test-connection-state"
const SCRIPT_ATTRIBUTE = "data-test-script-state"
const app = /** @type {Element} */ (document.querySelector(`[${CONNECTION_ATTRIBUTE}]`))

export function isConnected() {
  return app.getAttribute(CONNECTION_ATTRIBUTE) === "CONNECTED"
}

export function isScriptIdle() {
  return app.getAttribute(SCRIPT_ATTRIBUTE) === "notRunning"
}

/** Whether a menu, a popover or a dialog is open. */
export function isOverlayOpen() {
  return Boolean(document.querySelector('.stApp [aria-haspopup][aria-expanded="true"], [role=combobox][aria-expanded="true"]'))
}

/** @param {() => void} onChange called when the result of `isConnected` or `isScriptIdle` may have changed */
export function observeApp(onChange) {
  new MutationObserver(onChange).observe(app, { attributeFilter: [CONNECTION_ATTRIBUTE, SCRIPT_ATTRIBUTE] })
}
