// Stores the packets of browser_store.py, and answers them with the messages of storage_protocol.py.
// Every message runs the page, so one is sent only to restore, to acknowledge a file or to report a failed write.

import { createId } from "./storage_database.js"
import { isConnected, isScriptIdle, observeApp } from "./streamlit_state.js"
import { TabStorage } from "./tab_storage.js"

const MAX_SEND_COUNT = 3 // For one packet. A run that is interrupted can lose a message.

/**
 * @typedef {object} Packet
 * @property {string} token identifies the session
 * @property {number} sequence increases when any other field changes
 * @property {boolean} hasSnapshot
 * @property {boolean} isWaiting whether the run is blocked until it gets a reply
 * @property {{digest: string, offset: number, size: number} | null} request
 * @property {Record<string, {text: string | null, isShared: boolean}>} documents
 * @property {Record<string, import("./storage_database.js").Entry | null>} entries
 * @property {string[]} removedIds
 * @property {string[]} missing
 * @property {string} error
 */

/** @typedef {"ready" | "disconnected" | "resuming" | "loading"} Phase only "resuming" restores and also accepts input */

export class StorageSync {
  storage = new TabStorage()
  /** @type {Packet | undefined} */ packet
  /** @type {(message: object) => void} */ sendMessage = () => {}
  /** @type {Promise<unknown>} */ queue = Promise.resolve()
  isAdopted = false // Whether the session has this tab's work. Until then, its packets must not replace that work.
  isResuming = false
  sendCount = 0
  wasConnected = true

  /** @param {(phase: Phase) => void} showPhase */
  constructor(showPhase) {
    this.showPhase = showPhase
    observeApp(() => this.handleAppChange())
  }

  handleAppChange() {
    const hasReconnected = isConnected() && !this.wasConnected
    this.wasConnected = isConnected()
    if (hasReconnected) {
      this.sendCount = 0
      this.sendMessage({ kind: "reconnect" })
    }
    if (!isConnected()) this.showPhase("disconnected")
    else if (hasReconnected || isScriptIdle()) this.scheduleUpdate()
  }

  /** @param {Packet} packet */
  receivePacket(packet) {
    if (packet.token !== this.packet?.token) {
      this.isAdopted = false
      this.isResuming = packet.isWaiting
    } else if (packet.sequence <= this.packet.sequence) {
      return
    }
    if (packet.hasSnapshot && !packet.isWaiting) this.isResuming = false
    this.packet = packet
    this.sendCount = 0
    this.scheduleUpdate()
  }

  /**
   * @param {string} digest
   * @param {Uint8Array} content
   */
  receiveFile(digest, content) {
    this.storage.unsavedFiles.set(digest, content)
    this.scheduleUpdate()
  }

  /** @param {import("./storage_database.js").EntryRecord} record */
  openEntry({ collection, key, revision, text, sizes }) {
    const id = createId() // Each tab that opens the record has its own line of versions.
    this.storage.state.versions[id] = { key, revision }
    this.sendMessage({ kind: "open", collection, entry: { id, text, sizes } })
  }

  scheduleUpdate() {
    this.queue = this.queue.then(() => this.packet && this.applyPacket(this.packet)).catch(reportError)
  }

  /** @param {Packet} packet */
  async applyPacket(packet) {
    const message = (await this.buildRestoreMessage(packet)) ?? (await this.savePacket(packet))
    if (packet !== this.packet || !isConnected()) return
    const isLoading = packet.isWaiting || (!this.isAdopted && Object.keys(this.storage.state.open).length > 0)
    const restoringPhase = this.isResuming ? "resuming" : "loading"
    this.showPhase(isLoading && this.sendCount < MAX_SEND_COUNT ? restoringPhase : "ready")
    // A message would interrupt a run that is rendering the page.
    const canSend = packet.isWaiting ? this.sendCount === 0 : isScriptIdle() && this.sendCount < MAX_SEND_COUNT
    if (message && canSend) {
      this.sendCount += 1
      this.sendMessage(message)
    }
  }

  /** @param {Packet} packet */
  async buildRestoreMessage(packet) {
    if (packet.request) {
      const { digest, offset } = packet.request
      return { kind: "chunk", digest, offset, content: await encodeBase64(await this.storage.readChunk(packet.request)) }
    }
    if (!packet.hasSnapshot && !this.isAdopted) {
      const snapshot = await this.storage.readSnapshot()
      const isEmpty = !Object.keys({ ...snapshot.documents, ...snapshot.entries }).length
      if (packet.isWaiting || !isEmpty) return { kind: "snapshot", ...snapshot }
    }
    this.isAdopted = packet.token === this.packet?.token
    return undefined
  }

  /**
   * Store `packet`, and return a status message if the server's view of the storage is wrong.
   * @param {Packet} packet
   */
  async savePacket(packet) {
    const { storage } = this
    await storage.saveDocuments(packet.documents)
    for (const [collection, entry] of Object.entries(packet.entries)) await storage.saveEntry(collection, entry)
    for (const id of packet.removedIds) await storage.removeEntry(id)
    if (packet === this.packet) storage.releaseUnusedFiles()
    const unsavedEntries = Object.values(storage.state.open).filter(({ isSaved }) => !isSaved)
    const missing = await storage.listMissingFiles(unsavedEntries.map(({ entry }) => entry))
    const isCurrent = String(missing) === String(packet.missing) && storage.error === packet.error
    return isCurrent ? undefined : { kind: "status", missing, error: storage.error }
  }
}

/**
 * @param {Uint8Array<ArrayBuffer>} bytes
 * @returns {Promise<string>}
 */
function encodeBase64(bytes) {
  return new Promise(resolve => {
    const reader = new FileReader()
    reader.onload = () => resolve(String(reader.result).split(",")[1] ?? "")
    reader.readAsDataURL(new Blob([bytes]))
  })
}
