// One tab's work. Its documents and the text of its open entries are in sessionStorage, which survives a reload and
// which no other tab can overwrite. Entries, files and shared documents are also written to the database.

import * as database from "./storage_database.js"

const STATE_KEY = "regression-lab.tab.1" // The suffix is the format version.

/** @typedef {import("./storage_database.js").Entry} Entry */
/** @typedef {import("./storage_database.js").Version} Version */

/**
 * @typedef {object} TabState
 * @property {Record<string, string | null>} documents null hides the shared document of that name
 * @property {Record<string, {entry: Entry, isSaved: boolean}>} open by collection
 * @property {Record<string, Version>} versions by entry id, the record that this tab last read or wrote
 */

export class TabStorage {
  /** @type {TabState} */ state = { documents: {}, open: {}, versions: {} }
  /** @type {Map<string, Uint8Array>} files by digest that are not yet in the database */ unsavedFiles = new Map()
  /** @type {Map<string, "full" | "refused">} by the target of each write whose last attempt failed */ errors = new Map()
  /** @type {{digest: string, content: Uint8Array} | undefined} */ cachedFile

  constructor() {
    try {
      Object.assign(this.state, JSON.parse(sessionStorage.getItem(STATE_KEY) ?? "{}"))
    } catch {
      // Refused or damaged. The next write reports a refusal, and replaces damage.
    }
  }

  get error() {
    return [...this.errors.values()][0] ?? ""
  }

  /**
   * @param {string} target
   * @param {() => unknown} write
   */
  async attemptWrite(target, write) {
    try {
      await write()
      this.errors.delete(target)
    } catch (error) {
      this.errors.set(target, error instanceof Error && error.name === "QuotaExceededError" ? "full" : "refused")
    }
  }

  writeState() {
    return this.attemptWrite("tab", () => sessionStorage.setItem(STATE_KEY, JSON.stringify(this.state)))
  }

  /** Return the documents and open entries from which a new session continues. */
  async readSnapshot() {
    const shared = await database.readDocuments().catch(() => ({}))
    const documents = Object.entries({ ...shared, ...this.state.documents }).filter(([, text]) => text !== null)
    const records = await database.listEntries().catch(() => [])
    /** @type {Record<string, Entry>} */
    const entries = {}
    for (const [collection, { entry, isSaved }] of Object.entries(this.state.open)) {
      const record = records.find(({ key }) => key === this.state.versions[entry.id]?.key)
      if (isSaved && !record) continue // Removed in another tab.
      if (!(await this.listMissingFiles([entry])).length) entries[collection] = entry
      else if (record) entries[collection] = { ...record, id: entry.id }
    }
    return { documents: Object.fromEntries(documents), entries }
  }

  /** @param {Entry[]} entries */
  async listMissingFiles(entries) {
    const digests = entries.flatMap(entry => Object.keys(entry.sizes)).filter(digest => !this.unsavedFiles.has(digest))
    const stored = digests.length ? await database.listDigests().catch(() => /** @type {IDBValidKey[]} */ ([])) : []
    return digests.filter(digest => !stored.includes(digest)).sort()
  }

  /**
   * Return the requested bytes, or none if the file is gone.
   * @param {{digest: string, offset: number, size: number}} request
   */
  async readChunk({ digest, offset, size }) {
    let content = this.cachedFile?.digest === digest ? this.cachedFile.content : this.unsavedFiles.get(digest)
    content ??= await database.readFile(digest).catch(() => undefined)
    if (!(content instanceof Uint8Array)) return new Uint8Array()
    this.cachedFile = offset + size < content.length ? { digest, content } : undefined
    return content.slice(offset, offset + size)
  }

  /** @param {Record<string, {text: string | null, isShared: boolean}>} documents */
  async saveDocuments(documents) {
    const changes = Object.entries(documents).filter(([name, { text }]) => text !== (this.state.documents[name] ?? null))
    if (!changes.length) return
    for (const [name, { text }] of changes) this.state.documents[name] = text
    await this.writeState()
    for (const [name, { text, isShared }] of changes) {
      if (isShared) await this.attemptWrite(`document ${name}`, () => database.writeDocument(name, text))
    }
  }

  /**
   * @param {string} collection
   * @param {Entry | null} entry null if the tab has none open
   */
  async saveEntry(collection, entry) {
    const previous = this.state.open[collection]
    if (!entry) {
      delete this.state.open[collection]
      this.errors.delete(`entry ${collection}`)
      if (previous) await this.writeState()
      return
    }
    const hasNewFile = Object.keys(entry.sizes).some(digest => this.unsavedFiles.has(digest))
    if (previous?.isSaved && previous.entry.id === entry.id && previous.entry.text === entry.text && !hasNewFile) return
    const current = { entry, isSaved: false }
    this.state.open[collection] = current
    await this.writeState()
    await this.attemptWrite(`entry ${collection}`, async () => {
      const version = await database.writeEntry(collection, entry, this.state.versions[entry.id], this.unsavedFiles)
      if (!version) return
      this.state.versions[entry.id] = version
      current.isSaved = true
      for (const digest of Object.keys(entry.sizes)) this.unsavedFiles.delete(digest)
    })
    await this.writeState()
  }

  /** @param {string} id of the entry to delete, with its earlier records */
  async removeEntry(id) {
    const version = this.state.versions[id]
    if (!version) return
    delete this.state.versions[id]
    await this.attemptWrite("removal", () =>
      database.deleteEntries(record => record.id === id || record.revision === version.revision),
    )
    await this.writeState()
  }

  /** Free the unsaved files that no open entry uses. */
  releaseUnusedFiles() {
    const digests = Object.values(this.state.open).flatMap(({ entry }) => Object.keys(entry.sizes))
    for (const digest of this.unsavedFiles.keys()) {
      if (!digests.includes(digest)) this.unsavedFiles.delete(digest)
    }
  }
}
