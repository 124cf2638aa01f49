export const sum = <Item>(items: Item[], amount: (item: Item) => number = Number): number =>
  items.reduce((total, item) => total + amount(item), 0)
