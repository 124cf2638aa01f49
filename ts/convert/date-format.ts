const ORDERS = ['dmy', 'mdy', 'ymd'] as const

export type DateOrder = (typeof ORDERS)[number]

/** Of a pattern such as `DD/MM/YYYY`, `%m/%d/%y` or `dmy`. A time may follow the date. */
export function dateOrderOf(pattern: string): DateOrder | undefined {
  const letters = [...new Set(pattern.toLowerCase().match(/[dmy]/g))].join('')
  return ORDERS.find(order => order === letters)
}
