export function once<T>(make: () => T): () => T {
  let made: { value: T } | undefined;
  return () => {
    made ??= { value: make() };
    return made.value;
  };
}

/** Makes one value for each key. */
export function memoized<Given, T>(
  make: (given: Given) => T,
  keyOf: (given: Given) => string,
): (given: Given) => T {
  const made = new Map<string, T>();
  return (given) => {
    const key = keyOf(given);
    const found = made.get(key) ?? make(given);
    made.set(key, found);
    return found;
  };
}
