import { NONE, noIndices } from './permutation';

/** Vertices by degree, in one doubly linked list per degree. Among equals, the latest comes out first. */
export class DegreeQueue {
  private readonly heads: Int32Array;
  private readonly next: Int32Array;
  private readonly previous: Int32Array;
  private least = 0;

  constructor(size: number) {
    this.heads = noIndices(size);
    this.next = new Int32Array(size);
    this.previous = new Int32Array(size);
  }

  add(vertex: number, degree: number): void {
    const head = this.heads[degree];
    this.next[vertex] = head;
    this.previous[vertex] = NONE;
    if (head !== NONE) this.previous[head] = vertex;
    this.heads[degree] = vertex;
    if (degree < this.least) this.least = degree;
  }

  remove(vertex: number, degree: number): void {
    const next = this.next[vertex];
    const previous = this.previous[vertex];
    if (next !== NONE) this.previous[next] = previous;
    if (previous !== NONE) this.next[previous] = next;
    else this.heads[degree] = next;
  }

  /** Removes a vertex of least degree. The queue must not be empty. */
  pop(): number {
    while (this.heads[this.least] === NONE) this.least++;
    const vertex = this.heads[this.least];
    this.remove(vertex, this.least);
    return vertex;
  }
}
