// A view's sliders, grouped by role. Elements are reused between packets, so that a drag or the focus survives.

import { createElement, reconcileChildren } from "./dom.js"
import { isDeepEqual } from "./packets.js"
import { PlaybackControls } from "./playback.js"
import { Slider } from "./slider.js"

/** @import { SliderSpec } from "./slider.js" */

export class SliderPanel {
  /** @type {Slider[]} */ sliders = []
  /** @type {Slider | undefined} */ primarySlider
  /** @type {PlaybackControls | undefined} */ playback
  primaryContainer = createElement("div", { className: "live-primary-slider" })
  secondaryContainer = createElement("div", { className: "live-sliders" })
  collapsedContainer = createElement("details", { className: "live-collapsed-sliders" })
  collapsedSummary = createElement("summary", {}, "More sliders")

  /** @param {(slider: Slider, isMoving: boolean) => void} onChange */
  constructor(onChange) {
    this.onChange = onChange
  }

  /**
   * @param {SliderSpec[]} specs
   * @param {number} acknowledgedNumber the last event that `specs` reflect
   */
  updateSliders(specs, acknowledgedNumber) {
    const sliders = specs.map(spec => this.findReusableSlider(spec) ?? new Slider(spec, this.onChange))
    if (sliders.length !== this.sliders.length || sliders.some((slider, index) => slider !== this.sliders[index])) {
      this.mountSliders(sliders)
    }
    sliders.forEach((slider, index) => {
      // A response to an earlier event must not move the thumb back.
      const isAheadOfServer = slider.isDirty || slider.lastEventNumber > acknowledgedNumber
      if (!isAheadOfServer && slider.value !== specs[index].value) slider.setValue(specs[index].value)
    })
  }

  /** @param {SliderSpec} spec */
  findReusableSlider(spec) {
    return this.sliders.find(
      slider =>
        slider.spec.name === spec.name && (slider.isDirty || isDeepEqual({ ...slider.spec, value: spec.value }, spec)),
    )
  }

  /** @param {Slider[]} sliders */
  mountSliders(sliders) {
    const focusedId = document.activeElement?.id
    const getElements = (/** @type {SliderSpec["role"]} */ role) =>
      sliders.filter(({ spec }) => spec.role === role).map(({ element }) => element)
    const primarySlider = sliders.find(({ spec }) => spec.role === "primary")
    if (primarySlider !== this.primarySlider) {
      this.playback?.dispose()
      this.playback = primarySlider && new PlaybackControls(primarySlider)
    }
    this.sliders = sliders
    this.primarySlider = primarySlider
    this.collapsedContainer.hidden = getElements("collapsed").length === 0
    reconcileChildren(this.primaryContainer, getElements("primary"))
    reconcileChildren(this.secondaryContainer, getElements("secondary"))
    reconcileChildren(this.collapsedContainer, [this.collapsedSummary, ...getElements("collapsed")])
    sliders.find(({ rangeInput }) => rangeInput.id === focusedId)?.rangeInput.focus()
  }

  dispose() {
    this.playback?.dispose()
    for (const slider of this.sliders) slider.dispose()
  }
}
