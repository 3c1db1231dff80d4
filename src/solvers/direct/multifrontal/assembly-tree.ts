// From an elimination tree to the tree of fronts: supernodes, their amalgamation, and the final order.
import { inBlocks } from '../../../cooperative-loops';
import { BLOCK } from '../../../kernels/multifrontal/front';
import type { EliminationTree } from '../../../matrix/sparse/ordering/elimination-tree';
import { accumulate, NONE } from '../../../permutation';
import type { Task } from '../../../task';

/** The fronts in postorder, so that each subtree is a range that ends in its root. */
export interface AssemblyTree {
  readonly count: number;
  /** `NONE` for a root. */
  readonly parents: Int32Array;
  /** The columns that each front eliminates, and its rows with those. */
  readonly pivots: Int32Array;
  readonly sizes: Int32Array;
  /** The graph's vertices in their final order, and where each front's begin. */
  readonly vertices: Int32Array;
  readonly vertexPointers: Int32Array;
}

/**
 * Whether to store `added` zeros, which bring a front's share of them to `share`, to be rid of a child that passes on
 * `rows` rows. Each front has a fixed cost, and its update matrix must be written and read again. Only a front of
 * few `pivots` may be mostly zeros.
 */
const isWorthMerging = (added: number, share: number, rows: number, pivots: number): boolean =>
  share <= 0.04 || (added <= 48 + 0.02 * rows * rows && (share <= 0.6 || pivots <= 16));

/** By position in the elimination tree. A supernode, and later a front, is known by its last position. */
interface Supernodes extends EliminationTree {
  readonly weights: Int32Array;
  /** A later position that each one is eliminated with, or itself if there is none. In the end, its front. */
  readonly links: Int32Array;
  readonly pivots: Int32Array;
  readonly zeros: Float32Array;
}

/** `weights` holds the columns of each vertex. Those of one vertex are adjacent, and the first two share a block. */
export function* assemblyTree(
  { order, parents, counts }: EliminationTree,
  weights: Int32Array,
): Task<AssemblyTree> {
  const { length } = order;
  const [links, pivots, zeros] = [new Int32Array(length), new Int32Array(length), new Float32Array(length)];
  const supernodes = { order, parents, counts, weights, links, pivots, zeros };
  yield* inBlocks(length, (begin, end) => findSupernodes(supernodes, length - end, length - begin));
  let count = 0;
  yield* inBlocks(length, (begin, end) => (count += amalgamate(supernodes, begin, end)));

  const tree = {
    count,
    parents: new Int32Array(count),
    pivots: new Int32Array(count),
    sizes: new Int32Array(count),
    vertices: new Int32Array(length),
    vertexPointers: new Int32Array(count + 1),
  };
  yield* inBlocks(
    length,
    (begin, end) => (count = numberFronts(supernodes, tree, count, length - end, length - begin)),
  );
  const next = accumulate(tree.vertexPointers).slice();
  yield* inBlocks(length, (begin, end) => listVertices(supernodes, tree, next, begin, end));
  return tree;
}

/** A supernode is a run of columns of which each has the pattern of the one before, less that one's pivot. */
function findSupernodes(
  { order, parents, counts, weights, links, pivots }: Supernodes,
  begin: number,
  end: number,
): void {
  for (let k = end - 1; k >= begin; k--) {
    const weight = weights[order[k]];
    const last = parents[k] === k + 1 && counts[k] - weight === counts[k + 1] ? links[k + 1] : k;
    links[k] = last;
    pivots[last] += weight;
  }
}

/** Merges supernodes into their parents (Ashcraft and Grimes, 1989), and counts those that remain. */
function amalgamate(
  { order, parents, counts, weights, links, pivots, zeros }: Supernodes,
  begin: number,
  end: number,
): number {
  let remaining = 0;
  for (let child = begin; child < end; child++) {
    if (links[child] !== child) continue;
    remaining++;
    if (parents[child] === NONE) continue;
    const parent = links[parents[child]];
    const rows = counts[child] - weights[order[child]];
    const parentRows = counts[parent] - weights[order[parent]];
    const joint = pivots[child] + pivots[parent];
    const added = pivots[child] * (pivots[parent] + parentRows - rows);
    const jointZeros = zeros[child] + zeros[parent] + added;
    if (!isWorthMerging(added, jointZeros / (joint * ((joint + 1) / 2 + parentRows)), rows, joint)) continue;
    pivots[parent] = joint;
    zeros[parent] = jointZeros;
    links[child] = parent;
    remaining--;
  }
  return remaining;
}

/** Numbers the fronts down from `next`, which keeps them in postorder, and gives the last number. */
function numberFronts(
  { order, parents, counts, weights, links, pivots }: Supernodes,
  { parents: frontParents, pivots: frontPivots, sizes, vertexPointers }: AssemblyTree,
  next: number,
  begin: number,
  end: number,
): number {
  for (let k = end - 1; k >= begin; k--) {
    const isFront = links[k] === k;
    const front = (links[k] = isFront ? --next : links[links[k]]);
    vertexPointers[front + 1]++;
    if (!isFront) continue;
    frontParents[front] = parents[k] === NONE ? NONE : links[parents[k]];
    frontPivots[front] = pivots[k];
    sizes[front] = pivots[k] + counts[k] - weights[order[k]];
  }
  return next;
}

function listVertices(
  { order, weights, links }: Supernodes,
  { pivots, vertices, vertexPointers }: AssemblyTree,
  next: Int32Array,
  begin: number,
  end: number,
): void {
  for (let k = begin; k < end; k++) {
    const front = links[k];
    vertices[next[front]++] = order[k];
    if (next[front] === vertexPointers[front + 1] && pivots[front] > BLOCK)
      keepPairsInBlocks(vertices, vertexPointers[front], next[front], weights);
  }
}

/** A pair that would start in a block's last column goes ahead of the block's last vertex of odd weight. */
function keepPairsInBlocks(vertices: Int32Array, begin: number, end: number, weights: Int32Array): void {
  for (let k = begin, column = 0, lastOdd = begin; k < end; k++) {
    const weight = weights[vertices[k]];
    if (weight > 1 && column % BLOCK === BLOCK - 1) {
      const odd = vertices[lastOdd];
      vertices.copyWithin(lastOdd, lastOdd + 1, k + 1)[k] = odd;
      lastOdd = k;
    } else if (weight % 2 === 1) lastOdd = k;
    column += weight;
  }
}
