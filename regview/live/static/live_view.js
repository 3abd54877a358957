// The live component's root. It shows the precomputed frame for the primary slider's value, or Python's latest frame.

import { Channel } from "./channel.js"
import { Chart } from "./chart.js"
import { createButton, createElement, setText } from "./dom.js"
import { DragHandles, Tool } from "./drag_handles.js"
import { applyPatch, decodePacket } from "./packets.js"
import { ReadoutList } from "./readouts.js"
import { SliderPanel } from "./slider_panel.js"

const SCROLL_CONTAINER_SELECTOR = "[data-testid=stMain]"
const PAGE_CONTAINER_SELECTOR = "[data-testid=stMainBlockContainer]"
const OPEN_MENU_SELECTOR = '[role=combobox][aria-expanded="true"], [role=listbox], [role=menu]'
// A closed menu keeps the focus in an input, but takes no text.
const TEXT_INPUT_SELECTOR = "input:not([type=range], [type=checkbox], [type=radio], .stSelectbox *), textarea"
const SPACE_TARGET_SELECTOR = "button, summary, [role=tab], [role=application], [type=checkbox], [type=radio]"
const BOTTOM_MARGIN_PIXELS = 6
const EDIT_LIMIT_NOTE = "No more edits fit in a link. Undo some, or reset."

export class LiveView {
  /** @type {any} the latest packet's content; see LiveViewController.build_packet */ state = null
  /** @type {{base: any, changes: any[], cacheKey: string, isDark: boolean} | null} */ precomputedFrames = null
  /** @type {{chart: Chart, handles: DragHandles}[]} */ panels = []
  tool = Tool.MOVE
  isDark = false
  abortController = new AbortController()

  sliderPanel = new SliderPanel((slider, isMoving) => this.handleSliderChange(slider, isMoving))
  readoutList = new ReadoutList()
  figureGrid = createElement("div", { className: "live-figures" })
  sentence = createElement("p", { className: "live-sentence", ariaLive: "polite" })
  notes = createElement("p", { className: "live-notes" })
  undoButton = createButton("Undo", () => this.sendEvent({ kind: "undo" }))
  toolButtons = Object.values(Tool).map(tool => createButton(tool, () => this.selectTool(tool), `${tool} points`))
  toolbar = createElement(
    "div",
    { className: "live-tools" },
    createElement("small", {}, "Points"),
    createElement("div", { className: "live-buttons" }, ...this.toolButtons, this.undoButton),
  )

  /**
   * @param {HTMLElement} parent
   * @param {string | null} websocketPath
   */
  constructor(parent, websocketPath) {
    this.channel = new Channel(websocketPath, bytes => this.receivePacket(bytes))
    const sidebar = createElement(
      "div",
      { className: "live-sidebar" },
      this.sliderPanel.primaryContainer,
      this.sliderPanel.secondaryContainer,
      this.readoutList.element,
      this.toolbar,
      this.sliderPanel.collapsedContainer,
    )
    this.element = createElement(
      "section",
      { className: "live-view", ariaLabel: "Interactive figures" },
      sidebar,
      this.figureGrid,
      createElement("div", { className: "live-text" }, this.sentence, this.notes),
    )
    parent.append(this.element)
    this.selectTool(Tool.MOVE)
    this.resizeObserver = new ResizeObserver(() => requestAnimationFrame(() => this.updateTopOffset()))
    this.resizeObserver.observe(parent.closest(PAGE_CONTAINER_SELECTOR) ?? parent)
    this.updateTopOffset()
    const { signal } = this.abortController
    // In the capture phase, because a focused widget would consume the key.
    addEventListener("keydown", event => this.handlePresenterKey(event), { signal, capture: true })
  }

  get canEditPoints() {
    return Boolean(this.state.points)
  }

  get canSelectRows() {
    return Boolean(this.state.selected)
  }

  get hasCurrentFrames() {
    return this.precomputedFrames?.cacheKey === this.state.cacheKey
  }

  /** @param {Uint8Array} bytes the state packet, optionally followed by a packet of precomputed frames */
  receivePacket(bytes) {
    // Both reads force a style recalculation, so they are skipped during a drag.
    if (!this.state?.moving) {
      this.isDark = hasLightText(this.element)
      this.updateTopOffset()
    }
    const { isDark, state: previousState } = this
    const { content: state, end } = decodePacket(bytes, 0, content => (isDark ? content.darkColors : {}))
    const isOutdated = state.token === previousState?.token && state.acknowledged < previousState.acknowledged
    if (isOutdated) return
    this.state = state
    if (end < bytes.length) {
      const { content } = decodePacket(bytes, end, () => (isDark ? state.darkColors : {}))
      this.precomputedFrames = { ...content, cacheKey: state.cacheKey, isDark }
    } else if (this.precomputedFrames?.isDark !== isDark) {
      this.precomputedFrames = null
    }

    this.channel.handleAcknowledgment(state)
    this.toolbar.hidden = !this.canEditPoints
    this.undoButton.disabled = !state.points?.canUndo
    this.sliderPanel.updateSliders(state.sliders, state.acknowledged)
    const isMissingFrames = state.hasPrecomputedFrames && !state.moving && !this.hasCurrentFrames
    if (isMissingFrames && this.channel.pendingEvents.length === 0) this.channel.sendEvent({ kind: "resend" })
    this.renderFrame()
    const isNewScene = previousState && state.sceneKey && state.sceneKey !== previousState.sceneKey
    if (isNewScene || !(state.moving || this.channel.pendingEvents.length)) setSceneChanged(false)
    if (isNewScene) this.handleSceneChange(state.autoplay)
  }

  /** Tell the style sheet how much of the viewport's height the content above the component takes. */
  updateTopOffset() {
    const scrollTop = this.element.closest(SCROLL_CONTAINER_SELECTOR)?.scrollTop ?? 0
    const offset = Math.round(this.element.getBoundingClientRect().top + scrollTop) + BOTTOM_MARGIN_PIXELS
    this.element.style.setProperty("--top-offset", `${offset}px`)
  }

  /**
   * @param {import("./slider.js").Slider} slider
   * @param {boolean} isMoving
   */
  handleSliderChange(slider, isMoving) {
    const isPrimary = slider === this.sliderPanel.primarySlider
    if (this.state.sceneKey && !(isPrimary && this.state.autoplay)) setSceneChanged(true)
    if (isPrimary && this.hasCurrentFrames && !this.channel.pendingEvents.some(event => event.moving)) {
      this.renderFrame()
      if (isMoving) return
    }
    if (!isPrimary) this.sliderPanel.playback?.pausePlayback()
    const { spec, value } = slider
    slider.lastEventNumber = this.channel.sendEvent({ kind: "slide", name: spec.name, value, moving: isMoving })
  }

  /** @param {import("./channel.js").LiveEvent} event */
  sendEvent(event) {
    if (this.state.sceneKey && event.moving) setSceneChanged(true)
    this.sliderPanel.playback?.pausePlayback()
    this.channel.sendEvent(event)
  }

  /** Return the frame for the sliders' current values, or null while Python has yet to send it. */
  getCurrentFrame() {
    const { state, precomputedFrames } = this
    const { primarySlider } = this.sliderPanel
    if (!primarySlider || !precomputedFrames || !this.hasCurrentFrames) return state.frame
    const { index } = primarySlider
    if (index >= 0) return applyPatch(precomputedFrames.base, precomputedFrames.changes[index])
    return primarySlider.lastEventNumber > state.acknowledged ? null : state.frame
  }

  renderFrame() {
    const frame = this.getCurrentFrame()
    if (!frame) return
    const notes = this.state.points?.full ? [...frame.notes, EDIT_LIMIT_NOTE] : frame.notes
    setText(this.sentence, frame.sentence)
    setText(this.notes, notes.join(" "))
    const hasFigures = frame.figures.length > 0
    if (!hasFigures && this.state.moving) return // An error during a drag keeps the last figures, and with them the drag.
    const hasSidebar = frame.readouts.length > 0 || this.sliderPanel.sliders.length > 0 || this.canEditPoints
    this.element.classList.toggle("without-figures", !hasFigures)
    this.element.classList.toggle("without-sidebar", !hasSidebar)
    this.renderFigures(frame.figures, frame.equalWidths)
    this.readoutList.updateReadouts(frame.readouts)
  }

  /**
   * @param {any[]} figures
   * @param {boolean} equalWidths
   */
  renderFigures(figures, equalWidths) {
    const { template, scale, selected, selectionColor, zoomKey, moving } = this.state
    while (this.panels.length > figures.length) this.panels.pop()?.chart.dispose()
    while (this.panels.length < figures.length) {
      const figure = this.panels.length
      const chart = new Chart((rows, { x, y }) => this.sendEvent({ kind: "select", rows, figure, x, y }))
      this.panels.push({ chart, handles: new DragHandles(chart, this) })
      this.figureGrid.append(chart.element)
    }
    const gridLayout = equalWidths ? `${figures.length} equal` : `${figures.length}`
    if (this.figureGrid.dataset.layout !== gridLayout) {
      this.figureGrid.dataset.layout = gridLayout
      for (const { chart } of this.panels) chart.invalidateSize()
    }
    this.panels.forEach(({ chart, handles }, index) => {
      chart.setFigure(figures[index], { template, scale, selected, selectionColor, zoomKey }, moving)
      handles.updateKeyboardHint()
    })
  }

  /** @param {string} tool a value of Tool */
  selectTool(tool) {
    this.tool = tool
    this.element.dataset.tool = tool
    for (const button of this.toolButtons) button.ariaPressed = String(button.textContent === tool)
  }

  /**
   * Scroll to the component after a scene is opened or answered.
   * @param {boolean} autoplay
   */
  handleSceneChange(autoplay) {
    const { playback } = this.sliderPanel
    playback?.pausePlayback()
    this.element.closest(SCROLL_CONTAINER_SELECTOR)?.scrollTo({ top: 0 })
    if (!autoplay) return
    if (matchMedia("(prefers-reduced-motion: reduce)").matches) playback?.stepBy(Infinity)
    else playback?.startPlayback()
  }

  /** @param {KeyboardEvent} event */
  handlePresenterKey(event) {
    const target = /** @type {HTMLElement} */ (event.target)
    if (!this.state.isPresenting || event.ctrlKey || event.metaKey || event.altKey) return
    if (target.closest(OPEN_MENU_SELECTOR)) return
    const isTyping = target.matches(TEXT_INPUT_SELECTOR)
    const isUnclaimedSpace = event.key === " " && !target.matches(SPACE_TARGET_SELECTOR)
    if (event.key === "PageDown") this.sendEvent({ kind: "scene", step: 1 })
    else if (event.key === "PageUp") this.sendEvent({ kind: "scene", step: -1 })
    else if (!isTyping && (event.key.toLowerCase() === "p" || isUnclaimedSpace)) this.sliderPanel.playback?.togglePlayback()
    else return
    event.preventDefault()
    event.stopPropagation()
  }

  dispose() {
    setSceneChanged(false)
    this.abortController.abort()
    this.resizeObserver.disconnect()
    this.sliderPanel.dispose()
    this.channel.dispose()
    for (const { chart } of this.panels) chart.dispose()
  }
}

/**
 * Hide or show the scene's text, which does not describe the figures while a control is away from its setup.
 * @param {boolean} isChanged
 */
function setSceneChanged(isChanged) {
  document.body.toggleAttribute("data-scene-changed", isChanged)
}

/**
 * Detect a dark theme from the red channel of the text color.
 * @param {HTMLElement} element
 */
function hasLightText(element) {
  return Number(getComputedStyle(element).color.match(/\d+/)?.[0]) > 128
}
