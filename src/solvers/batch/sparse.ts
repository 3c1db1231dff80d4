// A batch of sparse systems with one pattern. The cheapest method goes first, and each takes what the last one left.
import { ShapeError } from '../../errors';
import type { BatchMethod } from '../../kernels/batch/solve';
import type { Matrix } from '../../matrix/dense/matrix';
import { SparseData } from '../../matrix/sparse/data';
import type { EntryOrder } from '../../matrix/sparse/entry-order';
import type { CountedTree } from '../../matrix/sparse/ordering/elimination-tree';
import { fillReducingOrder } from '../../matrix/sparse/ordering/fill-reducing';
import { graphOf, type Graph, type GraphPattern } from '../../matrix/sparse/ordering/graph';
import { identityOrder, positionsIn } from '../../permutation';
import type { Pattern } from '../../matrix/sparse/pattern';
import { Holder, Resources } from '../../resources';
import type { Task } from '../../task';
import { Vector } from '../../vector/vector';
import type { FloatDType } from '../../dtype';
import { matchDiagonal, renameColumns } from '../direct/pivoting/matching';
import { equilibrate, magnitudesOf } from '../direct/pivoting/scaling';
import { SparseFactorizer } from '../direct/sparse';
import type { SparseInverse } from '../direct/sparse-inverse';
import type { Batch, BatchLayout } from './batch';
import { bandLayout, orderTables, sparseLayout, type FactorLayout } from './factor-layouts';
import { runKernel } from './launch';
import { HeldMatrix, inRows } from './operands';
import { solveSeparately } from './separately';

/** The systems that one work-group takes on. Beyond these, the multifrontal method on the whole device is quicker. */
export const SPARSE_LIMITS = { order: 2 ** 14, updates: 2 ** 24, bandUpdates: 2 ** 26 };
/** BiCGStab is tried if a factorization costs as much as this many iterations, and gets a third of that cost for each solve. */
const WORTHWHILE_ITERATIONS = 150;
const MAX_ITERATIONS = 400;
/** A new ordering costs the host about as much as this many multiplications for each entry cost a kernel. */
const ANALYSIS_WORK = 10_000;

/** A pattern, and how the values that users give become its entries. */
export interface SharedPattern {
  readonly pattern: Pattern;
  readonly entryOrder: EntryOrder | undefined;
}

/** Checks the shapes, and gives the operands to `owner`. */
export function sparseBatchLayout(
  { pattern, entryOrder }: SharedPattern,
  values: Matrix | Vector,
  B: Matrix | Vector,
  owner: Resources,
): BatchLayout {
  const [order] = pattern.shape;
  const length = entryOrder?.length ?? pattern.nnz;
  using givenA = inRows(values, length, 'values', 'one for each entry that the matrix was made from');
  using givenB = inRows(B, order, 'B', 'one for each unknown');
  const [[count], [rows]] = [givenA.shape, givenB.shape];
  if (rows !== count && rows !== 1) {
    throw new ShapeError(
      `values has ${count} rows and B has ${rows}. Give B a row for each system, or one that they share.`,
    );
  }
  const [a, b] = [owner.own(new HeldMatrix(givenA)), owner.own(new HeldMatrix(givenB))];
  const [bStep, bRow] = b.layout.strides;
  return {
    count,
    order,
    sides: 1,
    a,
    aStep: a.layout.strides[0],
    b,
    bStep: rows === 1 ? 0 : bStep,
    bStrides: [bRow, 1],
  };
}

/** A layout with its tables on the device. */
interface UploadedLayout extends Omit<FactorLayout, 'tables'> {
  readonly tables: Readonly<Record<string, Vector>>;
}

interface Ordering {
  readonly graph: Graph;
  readonly tree: CountedTree;
  readonly columnOf: Int32Array;
}

function* orderingFor(host: GraphPattern, columnOf: Int32Array): Task<Ordering> {
  const graph = yield* graphOf(yield* renameColumns(host, positionsIn(columnOf)));
  return { graph, tree: yield* fillReducingOrder(graph, { method: 'minimum-degree' }), columnOf };
}

/** What the choice of methods needs to know of a pattern. */
interface Analysis {
  readonly host: GraphPattern;
  readonly longestRow: number;
  /** For pivots on the diagonal, if the pattern has all of that. */
  readonly ordering: Ordering | undefined;
}

function* analyze(pattern: Pattern): Task<Analysis> {
  const rowPointers = yield* pattern.rowPointers.reading();
  const host = { shape: pattern.shape, rowPointers, columnIndices: yield* pattern.columnIndices.reading() };
  const rows = Array.from({ length: pattern.shape[0] }, (_, row) =>
    host.columnIndices.subarray(rowPointers[row], rowPointers[row + 1]),
  );
  const hasDiagonal = rows.every((columns, row) => columns.includes(row));
  return {
    host,
    longestRow: Math.max(...rows.map(({ length }) => length)),
    ordering: hasDiagonal ? yield* orderingFor(host, identityOrder(rows.length)) : undefined,
  };
}

class SparseStages {
  constructor(
    private readonly batch: Batch,
    private readonly shared: SharedPattern,
    private readonly analysis: Analysis,
  ) {}

  *run(): Task<void> {
    const { batch, analysis } = this;
    const { host, ordering } = analysis;
    if (ordering) yield* this.#iterate(ordering.tree);
    if (ordering && ordering.tree.flops <= SPARSE_LIMITS.updates && !batch.isSettled)
      yield* this.#launch('sparseLU', yield* this.#kept('sparse', () => this.#layOut(ordering)));
    if (batch.isSettled) return;

    const band = yield* this.#kept('band', () => bandLayout(host));
    if (batch.unsolved.length * band.updates > ANALYSIS_WORK * host.columnIndices.length)
      yield* this.#match(band);
    if (band.updates <= SPARSE_LIMITS.bandUpdates) yield* this.#launch('bandLU', band);
  }

  *#iterate({ flops, entries, order }: CountedTree): Task<void> {
    const { host } = this.analysis;
    const slots = host.columnIndices.length;
    const iterationWork = 2 * slots + 12 * order.length;
    const equivalent = (1.5 * flops + 20 * entries) / iterationWork;
    if (equivalent < WORTHWHILE_ITERATIONS) return;
    const iterations = Math.min(MAX_ITERATIONS, Math.ceil(equivalent / 3));
    using memory = new Resources();
    const tables = orderTables(host, identityOrder(order.length));
    const layout = this.#upload({ slots, updates: 2 * iterations * iterationWork, tables }, memory);
    yield* this.#launch('bicgstab', layout, iterations);
  }

  /** Pivots on the entries that are large in the first unsolved system, since a batch's systems tend to be alike. */
  *#match(band: UploadedLayout): Task<void> {
    const { batch, analysis } = this;
    using matrix = matrixOf(batch, this.shared, batch.unsolved[0]);
    const values = yield* matrix.values.reading();
    if (!values.every(Number.isFinite)) return;
    const magnitudes = yield* magnitudesOf({ ...analysis.host, dtype: batch.dtype, values });
    const { columnOf } = yield* matchDiagonal(magnitudes, yield* equilibrate(magnitudes));
    if (columnOf.every((column, row) => column === row)) return;
    const ordering = yield* orderingFor(analysis.host, columnOf);
    if (ordering.tree.flops > Math.min(SPARSE_LIMITS.updates, band.updates / 2)) return;
    using memory = new Resources();
    yield* this.#launch('sparseLU', this.#upload(yield* this.#layOut(ordering), memory));
  }

  #layOut({ graph, tree, columnOf }: Ordering): Task<FactorLayout> {
    return sparseLayout(this.analysis.host, graph, tree, columnOf);
  }

  /** The pattern keeps it for later batches. */
  #kept(name: string, layOut: () => Task<FactorLayout>): Task<UploadedLayout> {
    const upload = this.#upload.bind(this);
    return this.shared.pattern.derive(`${name} layout of a batch`, function* (owner) {
      return upload(yield* layOut(), owner);
    });
  }

  #upload({ slots, updates, tables }: FactorLayout, owner: Resources): UploadedLayout {
    const uploaded = Object.entries(tables).map(
      ([name, table]) => [name, owner.own(Vector.upload(table, 'int32', this.batch.context))] as const,
    );
    return { slots, updates, tables: Object.fromEntries(uploaded) };
  }

  #launch(method: BatchMethod, { slots, updates, tables }: UploadedLayout, iterations = 0): Task<void> {
    const { batch, shared } = this;
    const { nnz, rowPointers } = shared.pattern;
    const { positions, starts } = shared.entryOrder ?? {};
    const sweep = nnz + slots + 4 * batch.layout.order;
    return runKernel(batch, {
      method,
      entries: nnz,
      slots,
      longestRow: this.analysis.longestRow,
      work: { prepare: updates + 4 * sweep, solve: 2 * sweep },
      args: () => ({
        ...tables,
        a_column: batch.layout.a.layout.strides[1],
        row_pointers: rowPointers,
        ...{ sources: positions ?? rowPointers, has_sources: Number(positions !== undefined) },
        ...{ source_starts: starts ?? rowPointers, has_source_starts: Number(starts !== undefined) },
        max_iterations: iterations,
      }),
    });
  }
}

/** A copy of one system's matrix. */
function matrixOf(
  { layout: { a, aStep } }: Batch,
  { pattern, entryOrder }: SharedPattern,
  system: number,
): SparseData {
  const { shape, strides } = a.layout;
  using row = a.part(system * aStep, [1, shape[1]], strides);
  using given = row.row(0) as Vector<FloatDType>;
  const values = entryOrder?.canonical(given) ?? given.share();
  return new SparseData(pattern.share(), values);
}

export function* solveSparse(batch: Batch, shared: SharedPattern): Task<void> {
  const { pattern } = shared;
  if (batch.layout.order <= SPARSE_LIMITS.order) {
    const analysis = yield* pattern.derive('analysis of a batch', () => analyze(pattern));
    yield* new SparseStages(batch, shared, analysis).run();
  }
  using earlier = new Holder<SparseInverse>();
  yield* solveSeparately(batch, (system, owner) => {
    const matrix = owner.own(matrixOf(batch, shared, system));
    function* factorizing(b: Matrix, x: Matrix): Task<boolean> {
      const inverse = yield* new SparseFactorizer(matrix, { kind: 'auto', ordering: 'auto' }).factorize(
        earlier.value,
      );
      earlier.replace(inverse);
      using source = b.column(0);
      using target = x.column(0);
      inverse.solve(source, target);
      return true;
    }
    return { entries: matrix.values, attempts: [factorizing] };
  });
}
