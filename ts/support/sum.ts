export const sum = <Item>(items: readonly Item[], amount: (item: Item) => number = Number): number =>
  items.reduce((total, item) => total + amount(item), 0)
