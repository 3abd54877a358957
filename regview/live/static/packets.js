// Decodes the packets that serialization.py encodes, and compares decoded values.

const HEADER_BYTES = 8
const ARRAY_KEY = "$"
const PATCH_KEY = "~"

/**
 * Decode the packet at byte offset `start`.
 * @param {Uint8Array} bytes
 * @param {number} start
 * @param {(content: any) => Record<string, string>} getColorMap returns the theme's replacement for each color
 * @returns {{content: any, end: number}}
 */
export function decodePacket(bytes, start, getColorMap) {
  const header = new DataView(bytes.buffer, bytes.byteOffset + start, HEADER_BYTES)
  const jsonStart = start + HEADER_BYTES
  const arraysStart = jsonStart + header.getUint32(0, true)
  const end = arraysStart + header.getUint32(4, true)
  const arrayBuffer = new Uint8Array(bytes.subarray(arraysStart, end)).buffer // Copied to align it to 8 bytes.
  const content = JSON.parse(new TextDecoder().decode(bytes.subarray(jsonStart, arraysStart)))
  const colorMap = new Map(Object.entries(getColorMap(content)))

  /** @type {(value: any, isColor: boolean) => any} */
  const decodeValue = (value, isColor) => {
    if (isColor && typeof value === "string") return colorMap.get(value) ?? value
    if (value === null || typeof value !== "object") return value
    if (value[ARRAY_KEY]) return decodeArray(arrayBuffer, value[ARRAY_KEY])
    for (const key in value) value[key] = decodeValue(value[key], isColor || key.includes("color"))
    return value
  }
  return { content: decodeValue(content, false), end }
}

/**
 * @param {ArrayBuffer} buffer
 * @param {number[]} descriptor
 */
function decodeArray(buffer, [offset, count, itemSize, columnCount]) {
  const ArrayType = itemSize === 4 ? Float32Array : Float64Array
  const values = new ArrayType(buffer, offset, count)
  if (!columnCount) return values
  return Array.from({ length: count / columnCount }, (_, row) =>
    values.subarray(row * columnCount, (row + 1) * columnCount),
  )
}

/**
 * Return `base` with `patch` applied. `base` is not mutated, and unchanged subtrees are shared.
 * @param {any} base
 * @param {any} patch
 * @returns {any}
 */
export function applyPatch(base, patch) {
  const changes = patch?.[PATCH_KEY]
  if (!changes) return patch
  const result = Array.isArray(base) ? [...base] : { ...base }
  for (const key in changes) result[key] = applyPatch(base[key], changes[key])
  return result
}

/**
 * @param {any} left
 * @param {any} right
 * @returns {boolean}
 */
export function isDeepEqual(left, right) {
  if (Object.is(left, right)) return true
  if (!left || !right || typeof left !== "object" || typeof right !== "object") return false
  if (ArrayBuffer.isView(left) || Array.isArray(left)) {
    const items = /** @type {any[]} */ (left)
    return items.length === right.length && items.every((item, index) => isDeepEqual(item, right[index]))
  }
  const keys = Object.keys(left)
  return keys.length === Object.keys(right).length && keys.every(key => isDeepEqual(left[key], right[key]))
}
