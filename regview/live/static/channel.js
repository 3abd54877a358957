// Sends numbered events to Python, and repeats them until they are acknowledged. session.py is the receiver.
//
// Events with `moving` set are throttled and coalesced, and use the websocket. All other events rerun the page, as
// do `moving` events while the websocket is closed.

const THROTTLE_MS = 15
const MAX_IN_FLIGHT = 3 // Backpressure: beyond this, `moving` events wait for a response or for the timeout.
const RESPONSE_TIMEOUT_MS = 2000

/** @typedef {{kind: string, moving?: boolean, [field: string]: any}} LiveEvent */

export class Channel {
  /** @type {(LiveEvent & {number: number})[]} */ pendingEvents = []
  /** @type {number[]} */ inFlightNumbers = []
  /** @type {(key: string, value: any) => void} */ setStateValue = () => {}
  /** @type {WebSocket | undefined} */ websocket
  token = ""
  lastNumber = 0
  lastSendTime = 0
  flushTimer = 0

  /**
   * @param {string | null} websocketPath null to send every event through Streamlit
   * @param {(bytes: Uint8Array) => void} onPacket
   */
  constructor(websocketPath, onPacket) {
    this.websocketPath = websocketPath
    this.onPacket = onPacket
  }

  /**
   * @param {LiveEvent} event
   * @returns {number} the event's sequence number
   */
  sendEvent(event) {
    const previous = this.pendingEvents.at(-1)
    if (previous?.moving && previous.name === event.name) this.pendingEvents.pop()
    // Derived from the clock, so that a remounted component never reuses a number.
    this.lastNumber = Math.max(this.lastNumber + 1, Date.now())
    this.pendingEvents.push({ ...event, number: this.lastNumber })
    this.flushEvents()
    return this.lastNumber
  }

  /** @param {{token: string, acknowledged: number, moving: boolean}} header */
  handleAcknowledgment({ token, acknowledged, moving }) {
    if (token !== this.token) this.inFlightNumbers = [] // A new session has not received the pending events.
    this.token = token
    this.lastNumber = Math.max(this.lastNumber, acknowledged)
    this.pendingEvents = this.pendingEvents.filter(event => event.number > acknowledged)
    this.inFlightNumbers = this.inFlightNumbers.filter(number => number > acknowledged)
    if (this.websocketPath && !this.websocket && !moving) this.openWebsocket(this.websocketPath)
    this.flushEvents()
  }

  /** @param {string} path */
  openWebsocket(path) {
    this.websocket = new WebSocket(new URL(path, document.baseURI).href.replace("http", "ws"))
    this.websocket.binaryType = "arraybuffer"
    this.websocket.onmessage = ({ data }) => this.onPacket(new Uint8Array(data))
    this.websocket.onclose = () => {
      this.websocket = undefined
      this.inFlightNumbers = []
      this.flushEvents()
    }
  }

  flushEvents() {
    clearTimeout(this.flushTimer)
    const latest = this.pendingEvents.at(-1)
    if (!latest || latest.number === this.inFlightNumbers.at(-1)) return
    if (latest.moving) {
      const interval = this.inFlightNumbers.length >= MAX_IN_FLIGHT ? RESPONSE_TIMEOUT_MS : THROTTLE_MS
      const delay = this.lastSendTime + interval - performance.now()
      if (delay > 0) {
        this.flushTimer = setTimeout(() => this.flushEvents(), delay)
        return
      }
    }
    this.lastSendTime = performance.now()
    this.inFlightNumbers.push(latest.number)
    const message = { token: this.token, events: this.pendingEvents }
    if (this.websocket?.readyState === WebSocket.OPEN && this.pendingEvents.every(event => event.moving)) {
      this.websocket.send(JSON.stringify(message))
    } else {
      this.setStateValue("message", message)
    }
  }

  dispose() {
    clearTimeout(this.flushTimer)
    this.pendingEvents = []
    this.websocket?.close()
  }
}
