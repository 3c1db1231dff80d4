// When each front is factorized, and where it lies in memory.
//
// Fronts go by their depth in the tree, deepest first. An update matrix is then needed only by the next level, so the
// levels take turns at the two ends of one buffer. A CPU's thread takes a small subtree as a whole, while that stays in
// its cache, and keeps the update matrices inside the subtree on a stack of its own.
import { inBlocks } from '../../../cooperative-loops';
import { FRONT_WORDS, trapezoid } from '../../../kernels/multifrontal/front';
import { groupByKey, identityOrder, NONE } from '../../../permutation';
import type { Task } from '../../../task';
import type { AssemblyTree } from './assembly-tree';

export interface Layout {
  /** Each front as the kernels read it. */
  readonly records: Int32Array;
  /** Each front's first slot, and then the count of all. */
  readonly firstSlots: Int32Array;
  /** The fronts of each level, deepest first. The root of a subtree that is taken as a whole stands for all of it. */
  readonly levels: readonly Int32Array[];
  /** For each of those: the first front that it stands for, and their operations on one side. */
  readonly firstFronts: Int32Array;
  readonly work: Float64Array;
  /** The first front of each one's subtree. */
  readonly subtreeStarts: Int32Array;
  /** In elements: all panels, all update matrices that are alive at once, and each thread's stack among those. */
  readonly factorSize: number;
  readonly updateSize: number;
  readonly stackSize: number;
  readonly positions: number;
  readonly slots: number;
  /** Of the triangular factors, with the diagonal counted once. */
  readonly entries: number;
  readonly flops: number;
}

/** The operations in a subtree that one thread takes: enough to be worth a task, and few enough to stay in its cache. */
const SUBTREE_WORK = { least: 2e5, most: 4e7 };

/** Moving a front's entries takes as long as so many operations on each. */
const ENTRY_WORK = 20;

const flopsOf = (pivots: number, size: number): number =>
  pivots * (size * (size - pivots) + (pivots * pivots) / 3);

const updateSizeOf = (sides: number, rows: number): number => sides * trapezoid(rows, rows);

interface FrontPlace {
  readonly sides: number;
  readonly subtreeStarts: Int32Array;
  readonly firstFronts: Int32Array;
  readonly work: Float64Array;
  readonly subtreeWork: Float64Array;
  /** From 1 for a root. It is 0 for an inner front: one within a subtree that a thread takes, and not its root. */
  readonly depths: Int32Array;
  /** Of each update matrix: within its level, or back from the end of the stack. */
  readonly offsets: Float64Array;
  /** The update matrices of each front's children together, and what lies on the stack when those have been made. */
  readonly childrenSizes: Float64Array;
  readonly stackTops: Float64Array;
  readonly levelSizes: Float64Array;
  readonly records: Int32Array;
  readonly firstSlots: Int32Array;
  /** Indexed by `TOTAL`. */
  readonly totals: Float64Array;
}

const TOTAL = {
  work: 0,
  depth: 1,
  stack: 2,
  positions: 3,
  slots: 4,
  factors: 5,
  entries: 6,
  flops: 7,
} as const;

/** `threads` is 0 for a GPU. */
export function* layOut(tree: AssemblyTree, sides: number, threads: number): Task<Layout> {
  const { count } = tree;
  const placement = {
    sides,
    subtreeStarts: identityOrder(count),
    firstFronts: new Int32Array(count),
    work: new Float64Array(count),
    subtreeWork: new Float64Array(count),
    depths: new Int32Array(count),
    offsets: new Float64Array(count),
    childrenSizes: new Float64Array(count),
    stackTops: new Float64Array(count),
    levelSizes: new Float64Array(count + 2),
    records: new Int32Array(FRONT_WORDS * count),
    firstSlots: new Int32Array(count + 1),
    totals: new Float64Array(Object.keys(TOTAL).length),
  };
  const { records, firstSlots, firstFronts, subtreeStarts, work, depths, levelSizes, totals } = placement;
  yield* inBlocks(count, (begin, end) => weighSubtrees(tree, placement, begin, end));
  const { least, most } = SUBTREE_WORK;
  const limit = threads === 0 ? 0 : Math.max(least, Math.min(most, totals[TOTAL.work] / (16 * threads)));
  yield* inBlocks(count, (begin, end) => placeUpdates(tree, placement, limit, count - end, count - begin));

  const [deepest, stackSize] = [totals[TOTAL.depth], totals[TOTAL.stack]];
  let shared = 0;
  for (let depth = 1; depth <= deepest; depth++)
    shared = Math.max(shared, levelSizes[depth] + levelSizes[depth + 1]);
  const stacks = threads * stackSize;
  yield* inBlocks(count, (begin, end) => writeRecords(tree, placement, stacks, stacks + shared, begin, end));

  const { pointers, order } = groupByKey(depths, deepest + 1);
  return {
    records,
    firstSlots,
    levels: Array.from({ length: deepest }, (_, k) =>
      order.subarray(pointers[deepest - k], pointers[deepest - k + 1]),
    ),
    firstFronts,
    work,
    subtreeStarts,
    factorSize: totals[TOTAL.factors],
    updateSize: stacks + shared,
    stackSize,
    positions: totals[TOTAL.positions],
    slots: totals[TOTAL.slots],
    entries: totals[TOTAL.entries],
    flops: totals[TOTAL.flops],
  };
}

function weighSubtrees(
  { parents, pivots, sizes }: AssemblyTree,
  { sides, subtreeStarts, work, subtreeWork, offsets, childrenSizes, totals }: FrontPlace,
  begin: number,
  end: number,
): void {
  for (let front = begin; front < end; front++) {
    const parent = parents[front];
    const size = sizes[front];
    work[front] = flopsOf(pivots[front], size) + ENTRY_WORK * (size + 8) * (size + 8);
    subtreeWork[front] += work[front];
    totals[TOTAL.work] += work[front];
    if (parent === NONE) continue;
    subtreeWork[parent] += subtreeWork[front];
    subtreeStarts[parent] = Math.min(subtreeStarts[parent], subtreeStarts[front]);
    offsets[front] = childrenSizes[parent] += updateSizeOf(sides, size - pivots[front]);
  }
}

/** From the root down. An inner front and its siblings lie on the stack above their parent and its siblings. */
function placeUpdates(
  { parents, pivots, sizes }: AssemblyTree,
  placement: FrontPlace,
  limit: number,
  begin: number,
  end: number,
): void {
  const { sides, subtreeStarts, firstFronts, work, subtreeWork } = placement;
  const { depths, offsets, childrenSizes, stackTops, levelSizes, totals } = placement;
  for (let front = end - 1; front >= begin; front--) {
    const parent = parents[front];
    if (parent !== NONE && subtreeWork[parent] <= limit) {
      offsets[front] += stackTops[parent];
      stackTops[front] = stackTops[parent] + childrenSizes[parent];
      totals[TOTAL.stack] = Math.max(totals[TOTAL.stack], stackTops[front]);
      continue;
    }
    const isWhole = subtreeWork[front] <= limit;
    firstFronts[front] = isWhole ? subtreeStarts[front] : front;
    if (isWhole) work[front] = subtreeWork[front];
    const depth = (depths[front] = parent === NONE ? 1 : depths[parent] + 1);
    offsets[front] = levelSizes[depth];
    levelSizes[depth] += updateSizeOf(sides, sizes[front] - pivots[front]);
    totals[TOTAL.depth] = Math.max(totals[TOTAL.depth], depth);
  }
}

/** The levels share the update matrices' memory from `low` to `high`. */
function writeRecords(
  { pivots, sizes }: AssemblyTree,
  { sides, depths, offsets, levelSizes, records, firstSlots, totals }: FrontPlace,
  low: number,
  high: number,
  begin: number,
  end: number,
): void {
  for (let front = begin, word = FRONT_WORDS * begin; front < end; front++, word += FRONT_WORDS) {
    const width = pivots[front];
    const size = sizes[front];
    const depth = depths[front];
    const levelStart = depth % 2 === 0 ? low : high - levelSizes[depth];
    records[word] = totals[TOTAL.positions];
    records[word + 1] = width;
    records[word + 2] = size;
    records[word + 3] = totals[TOTAL.slots];
    setLong(records, word + 4, totals[TOTAL.factors]);
    setLong(records, word + 6, depth === 0 ? -offsets[front] : levelStart + offsets[front]);
    totals[TOTAL.positions] += width;
    firstSlots[front + 1] = totals[TOTAL.slots] += size;
    totals[TOTAL.factors] += sides * trapezoid(size, width);
    totals[TOTAL.entries] += width + sides * width * (size - (width + 1) / 2);
    totals[TOTAL.flops] += sides * flopsOf(width, size);
  }
}

function setLong(words: Int32Array, word: number, value: number): void {
  words[word] = value;
  words[word + 1] = Math.floor(value / 2 ** 32);
}
