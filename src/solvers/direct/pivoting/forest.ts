// Pairs for a saddle point whose constraints form a network, as those of mixed finite elements, staggered grids and pipes
// do: each other unknown is an edge between two constraints, or from one to the ground. Pairs that close a cycle make a
// leading block singular, whatever their size. Those along a spanning forest cannot (Lungten, Schilders and Maubach, 2018).
import { inRowBlocks, repeatWhile } from '../../../cooperative-loops';
import { identityOrder, NONE, noIndices } from '../../../permutation';
import type { Task } from '../../../task';
import { MinHeap } from './min-heap';
import { diagonalExponents, type Magnitudes } from './scaling';

/**
 * The column of each row, or nothing if the rows without a diagonal entry form no network. The magnitudes must be
 * symmetric. A part of the network that has no ground leaves one constraint without a partner.
 */
export function* pairsAlongForest(
  magnitudes: Magnitudes,
  exponents: Float64Array,
): Task<Int32Array | undefined> {
  const { rowPointers } = magnitudes;
  const forest = new Forest(magnitudes, exponents, diagonalExponents(magnitudes));
  let isNetwork = forest.hasConstraints;
  yield* inRowBlocks(rowPointers, (begin, end) => (isNetwork &&= forest.findEnds(begin, end)));
  if (!isNetwork) return undefined;
  yield* inRowBlocks(rowPointers, (begin, end) => forest.offerGroundedEdges(begin, end));
  yield* repeatWhile(
    () => forest.isGrowing || forest.addRoot(),
    () => forest.grow(),
  );
  return forest.columnOf;
}

/** Prim's method, which prefers the edges that are largest under the scaling `exponents`. */
class Forest {
  readonly columnOf: Int32Array;
  /** 1 for a constraint that the forest has yet to reach. */
  private readonly isOpen: Uint8Array;
  /** Each edge's two constraints, where `NONE` is the ground. */
  private readonly ends: Int32Array;
  private readonly heap = new MinHeap();
  private offers = 0;
  private lastRoot = 0;

  constructor(
    private readonly magnitudes: Magnitudes,
    private readonly exponents: Float64Array,
    diagonal: Float64Array,
  ) {
    this.columnOf = identityOrder(diagonal.length);
    this.ends = noIndices(2 * diagonal.length);
    this.isOpen = new Uint8Array(diagonal.length);
    for (let row = 0; row < diagonal.length; row++) this.isOpen[row] = Number(diagonal[row] === Infinity);
  }

  get hasConstraints(): boolean {
    return this.isOpen.includes(1);
  }

  get isGrowing(): boolean {
    return this.heap.size > 0;
  }

  /** Tells whether the constraints among these rows fit a network. */
  findEnds(begin: number, end: number): boolean {
    const { isOpen, ends } = this;
    const { rowPointers, columnIndices, logs } = this.magnitudes;
    for (let row = begin; row < end; row++) {
      if (!isOpen[row]) continue;
      let hasEdge = false;
      for (let p = rowPointers[row]; p < rowPointers[row + 1]; p++) {
        const edge = columnIndices[p];
        if (logs[p] === -Infinity) continue;
        if (isOpen[edge] || ends[2 * edge + 1] !== NONE) return false;
        ends[2 * edge + Number(ends[2 * edge] !== NONE)] = row;
        hasEdge = true;
      }
      if (!hasEdge) return false;
    }
    return true;
  }

  offerGroundedEdges(begin: number, end: number): void {
    for (let row = begin; row < end; row++) if (this.isOpen[row]) this.offerEdges(row, true);
  }

  /** Starts a tree at a constraint that is still open, and tells whether there was one. */
  addRoot(): boolean {
    const root = (this.lastRoot = this.isOpen.indexOf(1, this.lastRoot));
    if (root >= 0) this.reach(root);
    return root >= 0;
  }

  /** Takes the best edge on offer, if there is one, and gives its work. */
  grow(): number {
    const edge = this.isGrowing ? this.heap.pop() : NONE;
    const row = edge === NONE ? NONE : this.openEndOf(edge);
    if (row === NONE) return 16;
    this.columnOf[row] = edge;
    this.columnOf[edge] = row;
    return this.reach(row);
  }

  private reach(row: number): number {
    this.isOpen[row] = 0;
    return this.offerEdges(row, false);
  }

  private offerEdges(row: number, areGrounded: boolean): number {
    const { rowPointers, columnIndices, logs } = this.magnitudes;
    for (let p = rowPointers[row]; p < rowPointers[row + 1]; p++) {
      const edge = columnIndices[p];
      if (logs[p] === -Infinity || this.openEndOf(edge) === NONE) continue;
      if (areGrounded && this.ends[2 * edge + 1] !== NONE) continue;
      // Edges of like size go in turn, which keeps the trees shallow and the fill low.
      this.heap.push(edge, Math.round(-logs[p] - this.exponents[edge]) + this.offers++ * 2 ** -32);
    }
    return 8 * (rowPointers[row + 1] - rowPointers[row]);
  }

  private openEndOf(edge: number): number {
    const first = this.ends[2 * edge];
    const second = this.ends[2 * edge + 1];
    return this.isOpen[first] ? first : second !== NONE && this.isOpen[second] ? second : NONE;
  }
}
