// The IndexedDB database that all tabs share: shared documents by name, entries by key, and files by digest.

const DATABASE_NAME = "regression-lab"
const DATABASE_VERSION = 1 // A database that a newer release has upgraded fails to open, and is left unchanged.

/**
 * @typedef {object} Entry see `Entry` in browser_store.py
 * @property {string} id
 * @property {string} title
 * @property {string} detail
 * @property {string} text
 * @property {Record<string, number>} sizes the length of each file, by digest
 */

/** @typedef {{key: string, revision: string}} Version identifies one write of one record */
/** @typedef {Entry & Version & {collection: string, savedAt: number}} EntryRecord */
/** @typedef {Record<"documents" | "entries" | "files", IDBObjectStore>} Stores */

const STORE_NAMES = ["documents", "entries", "files"]

export function createId() {
  return crypto.getRandomValues(new Uint32Array(4)).join("-") // randomUUID needs HTTPS.
}

/**
 * @template Result
 * @param {IDBRequest<Result>} request
 * @returns {Promise<Result>}
 */
function awaitRequest(request) {
  return new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result)
    request.onerror = () => reject(request.error)
  })
}

/**
 * Run `operation` in one transaction, and resolve once it is committed.
 * Each transaction has its own connection, because a browser may close an idle one during sleep.
 * @template Result
 * @param {IDBTransactionMode} mode
 * @param {(stores: Stores) => Promise<Result>} operation
 */
async function runTransaction(mode, operation) {
  const request = indexedDB.open(DATABASE_NAME, DATABASE_VERSION)
  request.onupgradeneeded = () => STORE_NAMES.forEach(name => request.result.createObjectStore(name))
  const database = await awaitRequest(request)
  try {
    const transaction = database.transaction(STORE_NAMES, mode)
    const committed = new Promise((resolve, reject) => {
      transaction.oncomplete = resolve
      transaction.onabort = () => reject(transaction.error)
    })
    const [documents, entries, files] = STORE_NAMES.map(name => transaction.objectStore(name))
    const [result] = await Promise.all([operation({ documents, entries, files }), committed])
    return result
  } finally {
    database.close()
  }
}

/** @returns {Promise<Record<string, string>>} */
export function readDocuments() {
  return runTransaction("readonly", async ({ documents }) =>
    Object.fromEntries((await awaitRequest(documents.getAll())).map(({ name, text }) => [name, text])),
  )
}

/**
 * @param {string} name
 * @param {string | null} text null deletes the document
 */
export function writeDocument(name, text) {
  return runTransaction("readwrite", async ({ documents }) =>
    text === null ? documents.delete(name) : documents.put({ name, text }, name),
  )
}

/** @returns {Promise<EntryRecord[]>} the latest first */
export async function listEntries() {
  const records = await runTransaction("readonly", ({ entries }) => awaitRequest(entries.getAll()))
  return records.sort((first, second) => second.savedAt - first.savedAt)
}

export function listDigests() {
  return runTransaction("readonly", ({ files }) => awaitRequest(files.getAllKeys()))
}

/**
 * @param {string} digest
 * @returns {Promise<Uint8Array | undefined>}
 */
export function readFile(digest) {
  return runTransaction("readonly", ({ files }) => awaitRequest(files.get(digest)))
}

/**
 * Write `entry` and its new files atomically. A new record is written, and the old one kept, if another tab has changed
 * that since `base`, or if it has a file that `entry` lacks, which another tab may still be using.
 * @param {string} collection
 * @param {Entry} entry
 * @param {Version | undefined} base the version that this tab last read or wrote
 * @param {Map<string, Uint8Array>} contents by digest
 * @returns {Promise<Version | undefined>} undefined, with nothing written, if a file is neither stored nor in `contents`
 */
export function writeEntry(collection, entry, base, contents) {
  return runTransaction("readwrite", async stores => {
    const storedDigests = await awaitRequest(stores.files.getAllKeys())
    const newDigests = Object.keys(entry.sizes).filter(digest => !storedDigests.includes(digest))
    if (!newDigests.every(digest => contents.has(digest))) return undefined
    /** @type {EntryRecord[]} */
    const records = await awaitRequest(stores.entries.getAll())
    const equal = records.find(({ id, key, text }) => text === entry.text && (id === entry.id || key === base?.key))
    if (equal && !newDigests.length) return { key: equal.key, revision: equal.revision }
    const previous = records.find(record => record.revision === base?.revision)
    const revision = createId()
    const key = previous && Object.keys(previous.sizes).every(digest => digest in entry.sizes) ? previous.key : revision
    for (const digest of newDigests) stores.files.put(contents.get(digest), digest)
    stores.entries.put({ ...entry, collection, key, revision, savedAt: Date.now() }, key)
    return { key, revision }
  })
}

/** @param {(record: EntryRecord) => boolean} isTarget selects the records to delete */
export function deleteEntries(isTarget) {
  return runTransaction("readwrite", async stores => {
    for (const { key } of (await awaitRequest(stores.entries.getAll())).filter(isTarget)) stores.entries.delete(key)
    await deleteUnusedFiles(stores)
  })
}

/** @param {Stores} stores */
async function deleteUnusedFiles({ entries, files }) {
  const records = await awaitRequest(entries.getAll())
  for (const digest of await awaitRequest(files.getAllKeys())) {
    if (!records.some(record => record.sizes?.[String(digest)] !== undefined)) files.delete(digest)
  }
}
