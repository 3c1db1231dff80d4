interface Table<Key, Value> {
  get(key: Key): Value | undefined;
  set(key: Key, value: Value): unknown;
}

/** The entry of a `Map` or `WeakMap`, made on first use. */
export function memo<Key, Value>(table: Table<Key, Value>, key: Key, make: () => Value): Value {
  let value = table.get(key);
  if (value === undefined) table.set(key, (value = make()));
  return value;
}

/** A table whose key is a sequence. Walking it builds no string, and costs least when the path repeats. */
export class Trie<Value> {
  value: Value | undefined;
  private readonly branches = new Map<unknown, Trie<Value>>();
  private lastKey: unknown;
  private lastBranch: Trie<Value> | undefined;

  at(key: unknown): Trie<Value> {
    if (key === this.lastKey && this.lastBranch) return this.lastBranch;
    this.lastKey = key;
    return (this.lastBranch = memo(this.branches, key, newTrie<Value>));
  }
}

const newTrie = <Value>(): Trie<Value> => new Trie();
