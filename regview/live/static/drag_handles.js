// Drags, adds, deletes and selects a chart's points and handles, by mouse, touch and keyboard.

import { createElement, setFocusable } from "./dom.js"
import { clamp } from "./math.js"
import { getAxes } from "./plotly_internals.js"

/** @import { Axis } from "./plotly_internals.js" */
/** @typedef {{x: number, y: number}} Point */
/**
 * @typedef {object} Target a point that can be dragged or selected
 * @property {string} name the drag handler's name, EDITABLE_POINTS, or "" for a row that can only be selected
 * @property {number} row the row id, or the index within a handle's trace
 * @property {number} x
 * @property {number} y
 * @property {string} freeAxes the axes along which it moves: "x", "y" or "xy"
 * @property {boolean} jumpsToPointer whether a press anywhere in the plot area moves it there
 */
/**
 * @typedef {object} Gesture
 * @property {Target | null} target null after a press that added or deleted a point
 * @property {number} id lets Python merge the gesture's positions into one edit
 * @property {number[]} pointerOffset pixels from the pointer to the target's center
 * @property {boolean} hasMoved
 */

/** The values are the buttons' text. @type {Readonly<Record<"MOVE" | "ADD" | "DELETE", string>>} */
export const Tool = Object.freeze({ MOVE: "Move", ADD: "Add", DELETE: "Delete" })

const EDITABLE_POINTS = "points"
/** @type {Record<string, number[]>} */
const ARROW_DIRECTIONS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] }
// Distances in pixels.
const MOUSE_HIT_RADIUS = 12
const TOUCH_HIT_RADIUS = 24
const HANDLE_PRIORITY = 5 // A handle wins over a data point that is up to this much nearer.
const DRAG_THRESHOLD = 2
const KEY_STEP = 6
const SHIFT_KEY_STEP = 24
const NEW_POINT_OFFSET = -16

export class DragHandles {
  focusRing = createElement("div", { className: "live-focus-ring", hidden: true })
  keyboardHint = createElement("small", { className: "live-keyboard-hint" })
  /** @type {Gesture | null} */ gesture = null
  focusIndex = 0

  /**
   * @param {import("./chart.js").Chart} chart
   * @param {import("./live_view.js").LiveView} view
   */
  constructor(chart, view) {
    this.chart = chart
    this.view = view
    const { surface } = chart
    surface.append(this.focusRing, this.keyboardHint)
    surface.addEventListener("pointerdown", event => this.handlePointerDown(event), true)
    // Suppress Plotly's zoom and the page's scrolling, but only during one of these gestures.
    const suppressDuringGesture = (/** @type {Event} */ event) => {
      if (!this.gesture) return
      event.preventDefault()
      event.stopPropagation()
    }
    for (const type of ["mousedown", "touchstart"]) {
      surface.addEventListener(type, suppressDuringGesture, { capture: true, passive: false })
    }
    for (const type of ["pointerup", "pointercancel", "keyup"]) surface.addEventListener(type, () => this.endGesture())
    surface.onpointermove = event => this.handlePointerMove(event)
    surface.onkeydown = event => this.handleKeyDown(event)
    surface.onfocus = () => {
      if (surface.matches(":focus-visible")) this.moveFocusRing(this.listTargets()[this.focusIndex])
    }
    surface.onblur = () => this.moveFocusRing(undefined)
  }

  /** Make the chart focusable, and describe its keys, if it has targets. */
  updateKeyboardHint() {
    const { surface, figure } = this.chart
    const hasTraceWith = (/** @type {string} */ key) => figure?.data.some(trace => trace.meta[key])
    const isEditable = this.view.canEditPoints && hasTraceWith("edit")
    const actions = []
    if (isEditable || hasTraceWith("drag")) actions.push("arrows move it")
    if (this.view.canSelectRows && hasTraceWith("rows")) actions.push("Space selects")
    if (isEditable) actions.push("A adds, Delete removes")
    const text = actions.length ? `Enter picks the next point, ${actions.join(", ")}` : ""
    if (text === this.keyboardHint.textContent) return
    this.keyboardHint.textContent = text
    surface.ariaDescription = text
    surface.role = text ? "application" : "img"
    setFocusable(surface, Boolean(text))
  }

  /** @returns {Target[]} handles first, then data points */
  listTargets() {
    const { figure, plot } = this.chart
    if (!figure || !getAxes(plot)) return []
    const { canEditPoints, canSelectRows } = this.view
    const handleTraces = figure.data.filter(({ meta }) => meta.drag)
    const rowTraces = figure.data.filter(({ meta }) => (canEditPoints && meta.edit) || (canSelectRows && meta.rows))
    return [...handleTraces, ...rowTraces]
      .flatMap(({ meta, x, y, customdata }) => {
        const name = meta.drag ?? (canEditPoints && meta.edit ? EDITABLE_POINTS : "")
        return Array.from(x, (_, index) => ({
          name,
          row: meta.drag ? index : customdata[index],
          x: x[index],
          y: y[index],
          freeAxes: meta.along ?? "xy",
          jumpsToPointer: meta.anywhere,
        }))
      })
      .filter(({ x, y }) => Number.isFinite(x) && Number.isFinite(y))
  }

  /** Valid only once the chart is drawn, which any target or gesture implies. */
  get axes() {
    return /** @type {Axis[]} */ (getAxes(this.chart.plot))
  }

  /** @param {PointerEvent} event */
  getPointerPosition(event) {
    const { left, top } = this.chart.plot.getBoundingClientRect()
    return [event.clientX - left, event.clientY - top]
  }

  /**
   * @param {Target[]} targets
   * @param {PointerEvent} event
   */
  findNearestTarget(targets, event) {
    const [pointerX, pointerY] = this.getPointerPosition(event)
    const { axes } = this
    let nearest
    let minDistance = event.pointerType === "touch" ? TOUCH_HIT_RADIUS : MOUSE_HIT_RADIUS
    for (const target of targets) {
      const [x, y] = toPixels(axes, target)
      const distance = Math.hypot(x - pointerX, y - pointerY) - (isHandle(target) ? HANDLE_PRIORITY : 0)
      if (distance < minDistance) {
        nearest = target
        minDistance = distance
      }
    }
    return nearest
  }

  /** @param {PointerEvent} event */
  handlePointerDown(event) {
    if (event.button !== 0 || this.gesture) return
    const targets = this.listTargets()
    if (targets.length === 0) return
    const { axes } = this
    const pointer = this.getPointerPosition(event)
    const isInPlotArea = axes.every(({ offset, length }, i) => pointer[i] >= offset && pointer[i] <= offset + length)
    const nearest = this.findNearestTarget(targets, event)
    const jumpingTarget = targets.find(target => target.jumpsToPointer)
    const tool = targets.some(target => target.name === EDITABLE_POINTS) ? this.view.tool : Tool.MOVE
    if (tool === Tool.ADD && isInPlotArea) {
      this.view.sendEvent({ kind: "add", ...toPoint(axes, pointer) })
      this.startGesture(null)
    } else if (tool === Tool.DELETE && nearest?.name === EDITABLE_POINTS) {
      this.view.sendEvent({ kind: "delete", row: nearest.row })
      this.startGesture(null)
    } else if (nearest) {
      const pointerOffset = toPixels(axes, nearest).map((pixel, i) => pixel - pointer[i])
      this.startGesture(nearest, pointerOffset)
    } else if (jumpingTarget && isInPlotArea) {
      this.startGesture(jumpingTarget)
      this.dragTo(pointer)
    } else {
      return
    }
    this.chart.surface.setPointerCapture(event.pointerId)
  }

  /** @param {PointerEvent} event */
  handlePointerMove(event) {
    if (!this.gesture) {
      const nearest = this.findNearestTarget(this.listTargets(), event)
      const cursorKind = nearest?.name ? "draggable" : "selectable"
      this.chart.surface.dataset.hover = nearest ? cursorKind : ""
      return
    }
    const { target, pointerOffset, hasMoved } = this.gesture
    if (!target?.name) return
    const destination = this.getPointerPosition(event).map((pixel, i) => pixel + pointerOffset[i])
    const [x, y] = toPixels(this.axes, target)
    if (hasMoved || Math.hypot(destination[0] - x, destination[1] - y) > DRAG_THRESHOLD) this.dragTo(destination)
  }

  /** @param {KeyboardEvent} event */
  handleKeyDown(event) {
    const targets = this.listTargets()
    const target = targets[Math.min(this.focusIndex, targets.length - 1)]
    if (!target || event.ctrlKey || event.metaKey || event.altKey) return
    const direction = ARROW_DIRECTIONS[event.key]
    if (direction && target.name) {
      if (!this.gesture) this.startGesture(target)
      const step = event.shiftKey ? SHIFT_KEY_STEP : KEY_STEP
      this.dragTo(toPixels(this.axes, this.gesture?.target ?? target).map((pixel, i) => pixel + direction[i] * step))
    } else if (direction || event.key === "Enter") {
      const isBackward = direction ? direction.includes(-1) : event.shiftKey
      this.focusIndex = (targets.indexOf(target) + (isBackward ? -1 : 1) + targets.length) % targets.length
      this.moveFocusRing(targets[this.focusIndex])
    } else if (event.key === " ") {
      this.startGesture(target)
    } else if (["Delete", "Backspace"].includes(event.key) && target.name === EDITABLE_POINTS) {
      this.view.sendEvent({ kind: "delete", row: target.row })
    } else if (event.key.toLowerCase() === "a" && this.view.canEditPoints) {
      const position = toPixels(this.axes, target).map(pixel => pixel + NEW_POINT_OFFSET)
      this.view.sendEvent({ kind: "add", ...toPoint(this.axes, position) })
    } else {
      return
    }
    event.preventDefault()
  }

  /**
   * @param {Target | null} target
   * @param {number[]} pointerOffset
   */
  startGesture(target, pointerOffset = [0, 0]) {
    this.gesture = { target, id: Date.now(), pointerOffset, hasMoved: false }
  }

  /**
   * Move the focus ring at once. The figure follows with Python's response.
   * @param {number[]} pixels
   */
  dragTo(pixels) {
    const { gesture } = this
    if (!gesture?.target) return
    const { target } = gesture
    const { x, y } = toPoint(this.axes, pixels)
    if (target.freeAxes.includes("x")) target.x = x
    if (target.freeAxes.includes("y")) target.y = y
    gesture.hasMoved = true
    this.moveFocusRing(target)
    this.sendDragEvent(target, gesture.id, true)
  }

  /**
   * @param {Target} target
   * @param {number} gestureId
   * @param {boolean} isMoving
   */
  sendDragEvent({ name, row, x, y }, gestureId, isMoving) {
    this.view.sendEvent({ kind: "drag", name, row, x, y, gesture: gestureId, moving: isMoving })
  }

  endGesture() {
    if (!this.gesture) return
    const { target, id, hasMoved } = this.gesture
    if (target && hasMoved) {
      this.sendDragEvent(target, id, false)
    } else if (target && !isHandle(target) && this.view.canSelectRows) {
      this.view.sendEvent({ kind: "toggle", row: target.row })
    }
    this.gesture = null
    this.focusRing.hidden = !this.chart.surface.matches(":focus-visible")
  }

  /** @param {Point | undefined} point undefined hides the ring */
  moveFocusRing(point) {
    this.focusRing.hidden = !point
    if (!point) return
    const [x, y] = toPixels(this.axes, point)
    this.focusRing.style.translate = `${x}px ${y}px`
  }
}

/** @param {Target} target */
function isHandle({ name }) {
  return name !== "" && name !== EDITABLE_POINTS
}

/**
 * @param {Axis[]} axes
 * @param {Point} point
 */
function toPixels([xAxis, yAxis], { x, y }) {
  return [xAxis.offset + xAxis.toPixel(x), yAxis.offset + yAxis.toPixel(y)]
}

/**
 * Return the data coordinates at `pixels`, clamped to the plot area.
 * @param {Axis[]} axes
 * @param {number[]} pixels
 */
function toPoint(axes, pixels) {
  const [x, y] = axes.map((axis, i) => axis.toValue(clamp(pixels[i] - axis.offset, 0, axis.length)))
  return { x, y }
}
