// Entry point of the storage component, which every page mounts. widgets/storage.py describes its roles.

import { installClickGuard } from "./click_guard.js"
import { createElement, setText } from "./dom.js"
import { installPopoverFocus } from "./popover_focus.js"
import { StorageSync } from "./storage_sync.js"
import { renderEntryList } from "./stored_entries.js"

const DIGEST_LENGTH = 64
const NOTICES = {
  ready: "",
  disconnected: "Disconnected from the server. Reconnecting…",
  resuming: "Restoring your work…",
  loading: "Restoring your work…",
}

const notice = createElement("div", { className: "connection-notice", role: "status" })
document.body.append(notice)
installClickGuard()
installPopoverFocus()
const sync = new StorageSync(phase => {
  if (document.body.dataset.phase === phase) return
  document.body.dataset.phase = phase
  setText(notice, NOTICES[phase])
})

/** @type {Map<string, {content: Uint8Array, lengths: Map<number, number>}>} by digest, with chunk lengths by offset */
const partialFiles = new Map()

/** @param {Uint8Array} packet a digest, the chunk's offset and the file's size, and then the chunk */
function receiveChunk(packet) {
  const digest = new TextDecoder().decode(packet.slice(0, DIGEST_LENGTH))
  const header = new DataView(packet.buffer, packet.byteOffset + DIGEST_LENGTH)
  const offset = header.getUint32(0, true)
  const size = header.getUint32(4, true)
  const chunk = packet.subarray(DIGEST_LENGTH + 8)
  const file = partialFiles.get(digest) ?? { content: new Uint8Array(size), lengths: new Map() }
  partialFiles.set(digest, file)
  file.content.set(chunk, offset)
  file.lengths.set(offset, chunk.length)
  if ([...file.lengths.values()].reduce((total, length) => total + length) === size) {
    partialFiles.delete(digest)
    sync.receiveFile(digest, file.content)
  }
}

/**
 * @param {object} component the argument that `st.components.v2` supplies
 * @param {any} component.data a chunk of a file, or an object with a `role`
 * @param {HTMLElement} component.parentElement
 * @param {(key: string, value: any) => void} component.setTriggerValue runs the page, and is not sent again
 */
export function renderComponent({ data, parentElement, setTriggerValue }) {
  if (data instanceof Uint8Array) {
    receiveChunk(data)
  } else if (data.role === "list") {
    const render = () => parentElement.isConnected && renderEntryList(parentElement, data, sync)
    render()
    onfocus = render // Another tab may have changed the list.
  } else {
    if (data.role === "channel") sync.sendMessage = message => setTriggerValue("message", message)
    sync.receivePacket(data)
  }
}
