// A labeled range input with a number input for exact values.

import { createElement } from "./dom.js"
import { clamp } from "./math.js"

/**
 * @typedef {object} SliderSpec
 * @property {string} name
 * @property {string} label
 * @property {string} unit
 * @property {string} help
 * @property {number[]} values the selectable values, ascending
 * @property {number} value
 * @property {number | null} step null unless `values` are evenly spaced
 * @property {number | null} increment what a step button adds, or null to move by one of `values`
 * @property {[number, string][]} marks labeled values under the track
 * @property {"primary" | "secondary" | "collapsed"} role
 * @property {number} seconds the duration of playback at normal speed
 */

const COMMIT_DEBOUNCE_MS = 120 // Longer than the key repeat interval, so a held arrow key commits once.

export class Slider {
  rangeInput = createElement("input", { type: "range" })
  numberInput = createElement("input", { type: "number", step: "any" })
  value = NaN
  isDirty = false // Changed in the browser and not yet committed to Python.
  lastEventNumber = 0
  commitTimer = 0

  /**
   * @param {SliderSpec} spec
   * @param {(slider: Slider, isMoving: boolean) => void} onChange
   */
  constructor(spec, onChange) {
    const { values, step, label } = spec
    const { rangeInput, numberInput } = this
    this.spec = spec
    this.onChange = onChange
    this.lastIndex = values.length - 1
    // The input holds evenly spaced values directly. For others, such as a log scale, it holds the index.
    Object.assign(rangeInput, step ? { min: values[0], max: values.at(-1), step } : { min: 0, max: this.lastIndex })
    rangeInput.id = `live-slider-${spec.name}`
    rangeInput.ariaDescription = spec.help
    rangeInput.oninput = () => {
      this.moveToIndex(Math.round((rangeInput.valueAsNumber - Number(rangeInput.min)) / (step ?? 1)))
    }
    rangeInput.onchange = () => this.scheduleCommit()
    rangeInput.onpointerup = () => this.commitValue()
    numberInput.ariaLabel = `Type a value for ${label}`
    numberInput.onchange = () => this.commitTypedValue()
    const header = createElement(
      "div",
      { className: "live-slider-header" },
      createElement("label", { htmlFor: rangeInput.id, title: spec.help }, label),
      createElement("small", {}, spec.unit),
      numberInput,
    )
    this.element = createElement("div", { className: "live-slider" }, header, rangeInput, this.createMarks())
  }

  /** The index of the current value in `spec.values`, or -1 for a typed value that is not among them. */
  get index() {
    return this.spec.values.indexOf(this.value)
  }

  createMarks() {
    const marks = this.spec.marks.map(([value, text], row) => {
      const mark = createElement("span", {}, text)
      mark.style.cssText = `--position: ${this.interpolateIndex(value) / Math.max(1, this.lastIndex)}; --row: ${row}`
      return mark
    })
    const container = createElement("div", { className: "live-marks" }, ...marks)
    container.style.setProperty("--row-count", String(marks.length))
    return container
  }

  /**
   * Return the fractional index of `value` in `spec.values`.
   * @param {number} value
   */
  interpolateIndex(value) {
    const { values } = this.spec
    const upperIndex = values.findIndex(candidate => candidate >= value)
    if (upperIndex === -1) return this.lastIndex
    if (upperIndex === 0) return 0
    return upperIndex - (values[upperIndex] - value) / (values[upperIndex] - values[upperIndex - 1])
  }

  /**
   * Display `value` without calling `onChange`.
   * @param {number} value
   */
  setValue(value) {
    const index = Math.round(this.interpolateIndex(value))
    this.value = value
    this.rangeInput.value = String(this.spec.step ? this.spec.values[index] : index)
    this.rangeInput.ariaValueText = `${value} ${this.spec.unit}`.trim()
    this.numberInput.value = value && Math.abs(value) < 1e-4 ? value.toExponential() : String(value)
  }

  /** @param {number} index */
  moveToIndex(index) {
    clearTimeout(this.commitTimer)
    this.setValue(this.spec.values[clamp(index, 0, this.lastIndex)])
    this.isDirty = true
    this.onChange(this, true)
  }

  commitTypedValue() {
    const typedValue = this.numberInput.valueAsNumber
    if (!Number.isFinite(typedValue)) {
      this.setValue(this.value)
      return
    }
    this.commitExactValue(typedValue)
  }

  /** @param {number} value clamped to the slider's range, but not necessarily among `spec.values` */
  commitExactValue(value) {
    this.setValue(clamp(value, this.spec.values[0], this.spec.values[this.lastIndex]))
    this.isDirty = true
    this.commitValue()
  }

  scheduleCommit() {
    clearTimeout(this.commitTimer)
    this.commitTimer = setTimeout(() => this.commitValue(), COMMIT_DEBOUNCE_MS)
  }

  commitValue() {
    if (!this.isDirty) return
    this.isDirty = false
    this.onChange(this, false)
  }

  dispose() {
    clearTimeout(this.commitTimer)
  }
}
