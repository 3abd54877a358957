// The list of labeled values beside the figures.

import { createElement, setFocusable, setText } from "./dom.js"
import { isDeepEqual } from "./packets.js"

/**
 * @typedef {object} Readout
 * @property {string} label
 * @property {string} text
 * @property {string | null} color
 * @property {number | null} bar the filled fraction of a bar under the value
 * @property {boolean} fullWidth
 * @property {string} help
 */

export class ReadoutList {
  element = createElement("dl", { className: "live-readouts" })
  /** @type {Readout[]} */ readouts = []

  /** @param {Readout[]} readouts */
  updateReadouts(readouts) {
    const items = /** @type {HTMLCollectionOf<HTMLElement>} */ (this.element.children)
    while (items.length > readouts.length) items[readouts.length].remove()
    while (items.length < readouts.length) {
      this.element.append(createElement("div", {}, createElement("dt"), createElement("dd")))
    }
    readouts.forEach((readout, index) => {
      if (!isDeepEqual(readout, this.readouts[index])) renderReadout(items[index], readout)
    })
    this.readouts = readouts
  }
}

/**
 * @param {HTMLElement} item
 * @param {Readout} readout
 */
function renderReadout(item, { label, text, color, bar, fullWidth, help }) {
  const [term, definition] = /** @type {HTMLCollectionOf<HTMLElement>} */ (item.children)
  setText(term, label)
  setText(definition, text)
  item.title = help
  setFocusable(item, Boolean(help)) // The style sheet shows `help` on focus, for touch and keyboard users.
  item.classList.toggle("has-bar", bar !== null)
  item.classList.toggle("full-width", fullWidth)
  item.style.cssText = `--color: ${color ?? "currentColor"}; --bar-fraction: ${Math.min(bar ?? 0, 1)}`
}
