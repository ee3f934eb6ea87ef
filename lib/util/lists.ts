export function firstRepeat<T>(items: T[]): T | undefined {
  return items.find((item, at) => items.indexOf(item) !== at);
}
