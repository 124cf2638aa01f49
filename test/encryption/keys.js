export const KEYS = { footer: Buffer.alloc(16, 1), names: Buffer.alloc(24, 2), tags: Buffer.alloc(32, 3) }

export const named = keyMetadata => ({ key: KEYS[keyMetadata], keyMetadata })
export const decryptionWith = (keys = KEYS, more = {}) => ({ keys: id => keys[Buffer.from(id).toString()], ...more })

export const UNIFORM = { footerKey: named('footer') }
export const BY_COLUMN = { ...UNIFORM, columns: { name: named('names'), tags: named('tags'), kind: 'footer' } }

export const ROWS = Array.from({ length: 3000 }, (_, id) => ({
  id,
  name: `secret-${String(2 * id).padStart(5, '0')}`,
  kind: id % 7 === 0 ? null : `secret-kind-${id % 3}`,
  tags: Array.from({ length: id % 3 }, (_, tag) => `secret-tag-${tag}`),
}))
export const LAYOUT = { codec: 'none', rowGroupRows: 1500, pageBytes: 2000, bloomFilters: ['name'] }
