// Makes a double click on a Streamlit button one click. The second would run a callback again, or press whichever
// button the first had put under the pointer. A button with "repeatable" in its key, such as Undo, is exempt.

import { isScriptIdle, observeApp } from "./streamlit_state.js"

const BUTTON_SELECTOR = ":is(.stButton, .stFormSubmitButton, .stDownloadButton, .stored-entries) button, .stPageLink a"
const EXEMPT_SELECTOR = '[class*="st-key-"][class*="repeatable"]'

export function installClickGuard() {
  /** @type {{button: Element, label: string | null} | undefined} */
  let unansweredClick
  observeApp(() => {
    if (isScriptIdle()) unansweredClick = undefined
  })

  /** @param {MouseEvent} event */
  function handleClick(event) {
    const button = event.target instanceof Element && event.target.closest(BUTTON_SELECTOR)
    if (!button || button.closest(EXEMPT_SELECTOR)) return
    // Keys and some touch screens report no click count, so a repeat before the page has answered counts too.
    const isRepeat = unansweredClick?.button === button && unansweredClick.label === button.textContent
    if (event.detail > 1 || (isRepeat && !isScriptIdle())) {
      event.preventDefault()
      event.stopImmediatePropagation()
    } else {
      unansweredClick = { button, label: button.textContent }
    }
  }
  addEventListener("click", handleClick, { capture: true })
}
