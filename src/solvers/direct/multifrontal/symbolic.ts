// The symbolic factorization: all that follows from a pattern and a pivoting plan, before any number is touched.
import type { Context } from '../../../context/context';
import type { Region } from '../../../context/memory/storage';
import { groupsForChains, slowdownOf } from '../../../context/profile';
import { inBlocks } from '../../../cooperative-loops';
import { dtypes, isComplex, type FloatDType } from '../../../dtype';
import { BLOCK, type treeParameters } from '../../../kernels/multifrontal/front';
import { linkKernel } from '../../../kernels/multifrontal/link';
import { analyzeOrder, type CountedTree } from '../../../matrix/sparse/ordering/elimination-tree';
import {
  fillReducingOrder,
  type FillReducingMethod,
  type FillReducingOptions,
} from '../../../matrix/sparse/ordering/fill-reducing';
import type { FillEstimate } from '../../../matrix/sparse/ordering/fill-estimate';
import { withWeights, type Graph } from '../../../matrix/sparse/ordering/graph';
import { reorder } from '../../../permutation';
import { Resources } from '../../../resources';
import { yieldToEventLoop, type Task } from '../../../task';
import { Vector } from '../../../vector/vector';
import type { FactorizationCost } from '../sparse-factors';
import { isOddPermutation } from '../determinant';
import type { PivotPlan } from '../pivoting/plan';
import type { Groups } from '../pivoting/symmetric-matching';
import { assemblyTree, type AssemblyTree } from './assembly-tree';
import { layOut, type Layout } from './layout';
import { schedule, type Schedule } from './schedule';
import { frontRows } from './structure';

/** A way to order, or the rows in their order of elimination. */
export type Ordering = FillReducingMethod | Int32Array;

/**
 * Nominal speeds of one compute unit, and the time of each level and each block of pivots on the longest path:
 * `node bench/direct.js --tasks refactorize`.
 */
const SPEEDS = {
  gpu: { flops: 1.5e11, entries: 5e7, step: 40e-6 },
  cpu: { flops: 5e10, entries: 1e8, step: 20e-6 },
};

/** The 32-bit words that the device holds for each slot, and for each row. */
const WORDS = { slot: 5, row: 4 };

type Lists = Exclude<keyof typeof treeParameters, 'sides' | 'is_hermitian'> | 'tasks';

/** The analysis of a pattern. Its structure goes to the device when it is first needed, as its cost may rule that out. */
export class SymbolicFactors extends Resources {
  readonly sides: number;
  /** Of the CPU that it is laid out for, or 0 for a GPU. */
  readonly threads: number;
  readonly cost: FactorizationCost;
  #structure: DeviceStructure | HostStructure;

  private constructor(
    readonly context: Context,
    readonly dtype: FloatDType,
    readonly plan: Omit<PivotPlan, 'graph'>,
    readonly layout: Layout,
    onHost: HostStructure,
  ) {
    super();
    this.sides = sidesOf(plan);
    this.threads = threadsOf(context);
    this.cost = costOf(this, onHost.tree);
    this.#structure = onHost;
  }

  static *analyze(
    context: Context,
    dtype: FloatDType,
    { graph, ...plan }: PivotPlan,
    ordering: Ordering,
  ): Task<SymbolicFactors> {
    const sides = sidesOf(plan);
    const { style } = context.profile;
    const speed = {
      flopRate: flopRateOf(context, dtype) / sides,
      secondsPerHeight: style === 'gpu' ? SPEEDS.gpu.step / BLOCK : 0,
    };
    const elimination = yield* eliminationOf(graph, plan, ordering, speed);
    const tree = yield* assemblyTree(elimination, plan.weights);
    const layout = yield* layOut(tree, sides, threadsOf(context));
    return new SymbolicFactors(context, dtype, plan, layout, { graph, tree, twins: elimination.twins });
  }

  /** A context may have devices of both kinds. Any of them can substitute with the factors. */
  get suitsActiveDevice(): boolean {
    return this.threads === threadsOf(this.context);
  }

  *structure(): Task<DeviceStructure> {
    if ('lists' in this.#structure) return this.#structure;
    const { context, plan, layout, sides } = this;
    const { graph, tree, twins } = this.#structure;
    const { slots, positions } = layout;
    const rowOrder = yield* rowsOf(tree.vertices, plan);
    const { tasks, ...launches } = yield* schedule(tree, layout, sides, this.threads);
    using memory = new Resources();
    const lists = yield* uploadTogether(context, memory, {
      fronts: layout.records,
      tasks,
      parents: tree.parents,
      subtree_starts: layout.subtreeStarts,
      slot_rows: yield* frontRows(withWeights(graph, plan.weights), tree, layout.firstSlots, twins),
      row_order: rowOrder,
      column_order: plan.columnOf ? reorder(plan.columnOf, rowOrder) : rowOrder,
      slot_fronts: slots,
      parent_rows: slots,
      first_sources: slots,
      next_sources: slots,
      column_positions: positions,
      position_fronts: positions,
    });
    const groups =
      context.profile.style === 'cpu'
        ? groupsForChains(context.profile, slots)
        : Math.min(tree.count, 2 ** 16);
    for (const is_second of tree.count > 0 ? [0, 1] : [])
      linkKernel(context).launch(groups, { ...lists, sides, is_hermitian: 0, count: tree.count, is_second });
    this.own(memory.share());
    return (this.#structure = {
      lists,
      ...launches,
      isOdd: !!plan.columnOf && isOddPermutation(plan.columnOf),
    });
  }
}

interface HostStructure extends Pick<CountedTree, 'twins'> {
  readonly graph: Graph;
  readonly tree: AssemblyTree;
}

export interface DeviceStructure extends Omit<Schedule, 'tasks'> {
  readonly lists: Readonly<Record<Lists, Region>>;
  /** Whether the planned exchanges of columns change the determinant's sign. */
  readonly isOdd: boolean;
}

const sidesOf = ({ symmetry }: Pick<PivotPlan, 'symmetry'>): number => (symmetry === 'general' ? 2 : 1);

const threadsOf = ({ profile, device }: Context): number =>
  profile.style === 'cpu' ? device.computeUnits : 0;

const flopRateOf = ({ profile, device }: Context, dtype: FloatDType): number =>
  (SPEEDS[profile.style].flops * device.computeUnits) /
  (isComplex(dtype) ? 4 : 1) /
  slowdownOf(profile, dtype);

function eliminationOf(
  graph: Graph,
  { weights, groups }: Omit<PivotPlan, 'graph'>,
  ordering: Ordering,
  speed: FillReducingOptions,
): Task<CountedTree> {
  if (typeof ordering === 'string') return fillReducingOrder(graph, { method: ordering, weights, ...speed });
  if (!groups) return analyzeOrder(graph, ordering);
  // A group takes the place of its first member.
  const leaders = ordering.filter((row) => groups.rows[groups.pointers[groups.ofRow[row]]] === row);
  return analyzeOrder(graph, reorder(groups.ofRow, leaders), weights);
}

function* rowsOf(vertices: Int32Array, { groups }: Pick<PivotPlan, 'groups'>): Task<Int32Array> {
  if (!groups) return vertices;
  const order = new Int32Array(groups.rows.length);
  let listed = 0;
  yield* inBlocks(
    vertices.length,
    (begin, end) => (listed = listRows(vertices.subarray(begin, end), groups, order, listed)),
  );
  return order;
}

function listRows(
  vertices: Int32Array,
  { pointers, rows }: Groups,
  order: Int32Array,
  listed: number,
): number {
  for (let k = 0; k < vertices.length; k++)
    for (let p = pointers[vertices[k]]; p < pointers[vertices[k] + 1]; p++) order[listed++] = rows[p];
  return listed;
}

/** The nominal time of a numeric factorization's arithmetic and of its memory traffic. */
export function numericSeconds(
  context: Context,
  dtype: FloatDType,
  { flops, entries }: FillEstimate,
): number {
  const { profile, device } = context;
  return flops / flopRateOf(context, dtype) + entries / (SPEEDS[profile.style].entries * device.computeUnits);
}

function costOf({ context, dtype, layout }: SymbolicFactors, { pivots }: AssemblyTree): FactorizationCost {
  const { entries, flops, factorSize, updateSize, slots, positions: rows, levels, records } = layout;
  const { bytes } = dtypes[dtype];
  const indexBytes = 4 * (WORDS.slot * slots + WORDS.row * rows + records.length);
  const widest = (level: Int32Array): number =>
    level.reduce((most, front) => Math.max(most, pivots[front]), 0);
  const steps = levels.reduce((total, level) => total + 1 + widest(level) / BLOCK, 0);
  return {
    entries,
    flops,
    bytes: bytes * (factorSize + Math.max(updateSize, slots + rows) + 3 * rows) + indexBytes,
    // Slots are counted in 32 bits, so their lists can never be larger than this.
    largestBuffer: Math.max(bytes * factorSize, bytes * updateSize, slots < 2 ** 31 ? indexBytes : Infinity),
    seconds:
      numericSeconds(context, dtype, { flops, entries: factorSize }) +
      steps * SPEEDS[context.profile.style].step,
  };
}

const UPLOAD_WORDS = 2 ** 21;

/** Puts lists into one buffer, as a launch costs more for each buffer that it takes. A number only reserves that length. */
function* uploadTogether<Name extends string>(
  context: Context,
  owner: Resources,
  lists: Record<Name, Int32Array | number>,
): Task<Record<Name, Region>> {
  const offsets = new Map<Int32Array | string, number>();
  const entries = Object.entries<Int32Array | number>(lists);
  const keyOf = ([name, list]: (typeof entries)[number]): Int32Array | string =>
    typeof list === 'number' ? name : list;
  let length = 0;
  for (const entry of entries) {
    if (offsets.has(keyOf(entry))) continue;
    offsets.set(keyOf(entry), length);
    length += typeof entry[1] === 'number' ? entry[1] : entry[1].length;
  }
  const all = owner.own(Vector.allocate(length, 'int32', context));
  for (const [list, offset] of offsets) {
    for (let start = 0; typeof list !== 'string' && start < list.length; start += UPLOAD_WORDS) {
      const piece = list.subarray(start, start + UPLOAD_WORDS);
      using target = all.slice(offset + start, offset + start + piece.length);
      target.write(piece);
      yield* yieldToEventLoop();
    }
  }
  const regions = entries.map((entry) => [
    entry[0],
    { storage: all.storage, offset: offsets.get(keyOf(entry)) },
  ]);
  return Object.fromEntries(regions) as Record<Name, Region>;
}
