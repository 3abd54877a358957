// The step, play and speed buttons of the primary slider.

import { createButton, createElement, relabelButton } from "./dom.js"

const SPEEDS = [1, 2, 4, 0.25, 0.5]
const MAX_FRAME_INTERVAL_MS = 100 // Keeps playback from skipping ahead after a stall or in a background tab.

export class PlaybackControls {
  speedIndex = 0
  animationFrameId = 0
  playButton = createButton("Play", () => this.togglePlayback())
  speedButton = createButton("", () => this.setSpeed((this.speedIndex + 1) % SPEEDS.length))

  /** @param {import("./slider.js").Slider} slider */
  constructor(slider) {
    this.slider = slider
    this.playButton.className = "live-play"
    this.setSpeed(0)
    const buttons = [
      createButton("‹", () => this.stepBy(-1), "Step back"),
      this.playButton,
      createButton("›", () => this.stepBy(1), "Step forward"),
      this.speedButton,
    ]
    slider.element.append(createElement("div", { className: "live-buttons" }, ...buttons))
    for (const type of ["pointerdown", "keydown"]) slider.rangeInput.addEventListener(type, () => this.pausePlayback())
    slider.numberInput.onfocus = () => this.pausePlayback()
  }

  /** @param {number} speedIndex an index into SPEEDS */
  setSpeed(speedIndex) {
    this.speedIndex = speedIndex
    const text = `${SPEEDS[speedIndex]}×`
    relabelButton(this.speedButton, text, `Change speed, now ${text}`)
  }

  /** @param {number} stepCount */
  stepBy(stepCount) {
    const { slider } = this
    this.pausePlayback()
    if (slider.spec.increment) {
      slider.commitExactValue(slider.value + stepCount * slider.spec.increment)
      return
    }
    slider.moveToIndex(Math.round(slider.interpolateIndex(slider.value)) + stepCount)
    slider.scheduleCommit()
  }

  togglePlayback() {
    if (this.animationFrameId) this.pausePlayback()
    else this.startPlayback()
  }

  startPlayback() {
    const { slider } = this
    let position = slider.interpolateIndex(slider.value)
    if (position >= slider.lastIndex) position = 0
    let previousTime = performance.now()
    const advancePosition = () => {
      const time = performance.now()
      const elapsedSeconds = Math.min(time - previousTime, MAX_FRAME_INTERVAL_MS) / 1000
      previousTime = time
      position += (elapsedSeconds / slider.spec.seconds) * slider.lastIndex * SPEEDS[this.speedIndex]
      if (Math.floor(position) !== slider.index) slider.moveToIndex(Math.floor(position))
      this.animationFrameId = requestAnimationFrame(advancePosition)
      if (position >= slider.lastIndex) this.pausePlayback()
    }
    relabelButton(this.playButton, "Pause")
    advancePosition()
  }

  pausePlayback() {
    if (!this.animationFrameId) return
    cancelAnimationFrame(this.animationFrameId)
    this.animationFrameId = 0
    relabelButton(this.playButton, "Play")
    this.slider.commitValue()
  }

  dispose() {
    cancelAnimationFrame(this.animationFrameId)
  }
}
