// DOM helpers. Strings are always inserted as text nodes, never parsed as HTML.

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, any>} properties
 * @param {(Node | string)[]} children
 */
export function createElement(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties)
  element.append(...children)
  return element
}

/**
 * @param {string} text
 * @param {() => void} onclick
 * @param {string} label the accessible name and tooltip, which must contain any words in `text`
 */
export function createButton(text, onclick, label = text) {
  return createElement("button", { type: "button", onclick, ariaLabel: label, title: label }, text)
}

/**
 * @param {HTMLButtonElement} button
 * @param {string} text
 * @param {string} label see `createButton`
 */
export function relabelButton(button, text, label = text) {
  setText(button, text)
  button.ariaLabel = label
  button.title = label
}

/**
 * @param {HTMLElement} element
 * @param {string} text
 */
export function setText(element, text) {
  // Mutating the existing text node avoids recalculating style rules that depend on the DOM structure.
  if (!(element.firstChild instanceof Text) || !text) element.textContent = text
  else if (element.firstChild.data !== text) element.firstChild.data = text
}

/**
 * @param {HTMLElement} element
 * @param {boolean} isFocusable
 */
export function setFocusable(element, isFocusable) {
  if (isFocusable) element.tabIndex = 0
  else element.removeAttribute("tabindex")
}

/**
 * Like `replaceChildren`, but does not reinsert children that are already in position, which would cancel a drag.
 * @param {Element} parent
 * @param {Element[]} children
 */
export function reconcileChildren(parent, children) {
  for (const child of [...parent.children]) {
    if (!children.includes(child)) child.remove()
  }
  children.forEach((child, index) => {
    if (parent.children[index] !== child) parent.insertBefore(child, parent.children[index] ?? null)
  })
}
