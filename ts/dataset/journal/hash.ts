/** A short stand-in for a text, of 64 bits. It keeps names out of our records, but is no defence against an attacker. */
export function hashOf(text: string): string {
  let [high, low] = [0x811c9dc5, 0x1b873593]
  for (let index = 0; index < text.length; index++) {
    high = Math.imul(high ^ text.charCodeAt(index), 0x01000193)
    low = Math.imul(low ^ (low >>> 15) ^ text.charCodeAt(index), 0x85ebca6b)
  }
  return [high, low].map(word => (word >>> 0).toString(16).padStart(8, '0')).join('')
}

export const isHash = (text: string): boolean => /^[\da-f]{16}$/.test(text)
