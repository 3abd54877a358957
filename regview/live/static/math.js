/**
 * @param {number} value
 * @param {number} minimum
 * @param {number} maximum
 */
export function clamp(value, minimum, maximum) {
  return Math.min(Math.max(value, minimum), maximum)
}
