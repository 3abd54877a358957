// The list of a collection's entries in this browser, each with a button to open it and one to remove it.

import { createButton, createElement } from "./dom.js"
import { deleteEntries, listEntries } from "./storage_database.js"

const DATE_FORMAT = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" })

/**
 * Draw the list in `parent`, without the entry that this tab has open.
 * @param {HTMLElement} parent
 * @param {{collection: string, heading: string}} options
 * @param {import("./storage_sync.js").StorageSync} sync
 */
export async function renderEntryList(parent, options, sync) {
  await sync.queue
  const { open, versions } = sync.storage.state
  const openKey = versions[open[options.collection]?.entry.id]?.key
  const records = (await listEntries().catch(() => [])).filter(
    ({ collection, key }) => collection === options.collection && key !== openKey,
  )

  /** @param {import("./storage_database.js").EntryRecord} record */
  function createRow(record) {
    async function removeRecord() {
      await deleteEntries(({ key }) => key === record.key)
      sync.scheduleUpdate() // A write that failed may now fit.
      await renderEntryList(parent, options, sync)
    }
    const description = [record.detail, DATE_FORMAT.format(Number(record.savedAt) || 0)].filter(Boolean).join(" · ")
    return createElement(
      "li",
      {},
      createButton(record.title, () => sync.openEntry(record), `Open ${record.title}`),
      createElement("span", {}, description),
      createButton("Remove from this browser", removeRecord, `Remove from this browser: ${record.title}`),
    )
  }

  parent.querySelector(".stored-entries")?.remove()
  if (!records.length) return
  const heading = createElement("h3", {}, options.heading)
  const list = createElement("ul", {}, ...records.map(createRow))
  parent.append(createElement("section", { className: "stored-entries" }, heading, list))
}
