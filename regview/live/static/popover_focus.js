// Streamlit renders a popover at the end of the document, so Tab would pass over it and leave it open.

const OPEN_TRIGGER_SELECTOR = '[data-testid=stPopoverButton][aria-expanded="true"]'
const FIRST_CONTROL_SELECTOR = '[data-testid=stPopoverBody] :is(button, input, textarea):enabled:not([tabindex="-1"])'

/** Make Tab on the button of an open popover move the focus into that popover. */
export function installPopoverFocus() {
  /** @param {KeyboardEvent} event */
  function handleKeyDown(event) {
    if (event.key !== "Tab" || event.shiftKey || !document.activeElement?.matches(OPEN_TRIGGER_SELECTOR)) return
    const control = document.querySelector(FIRST_CONTROL_SELECTOR)
    if (!(control instanceof HTMLElement)) return
    event.preventDefault()
    control.focus()
  }
  addEventListener("keydown", handleKeyDown, { capture: true })
}
