import { allocateOnHost } from '../../../dtype';
import type { HostCSR } from '../../../matrix/sparse/host';
import { NONE, noIndices } from '../../../permutation';
import { forEachIndex } from '../../../cooperative-loops';
import type { Task } from '../../../task';
import type { Arithmetic, SharedRows } from './arithmetic';

const allocate = <T>(Type: new (length: number) => T, length: number): T =>
  allocateOnHost(Type, length, 'Use an iterative method, which needs no LU factors.');

/** `array`, or a longer copy if it holds fewer than `length` numbers. */
function withRoom<T extends Int32Array | Float64Array>(array: T, length: number): T {
  if (length <= array.length) return array;
  const longer = allocate(array.constructor as new (length: number) => T, Math.ceil(1.5 * length));
  longer.set(array);
  return longer;
}

/** A square matrix that is written row by row. */
export class RowWriter {
  entries = 0;
  private readonly rowPointers: Int32Array;
  private rows = 0;
  private columns: Int32Array;
  private values: Float64Array;

  constructor(
    readonly size: number,
    readonly arithmetic: Arithmetic,
    capacity: number,
  ) {
    this.rowPointers = new Int32Array(size + 1);
    this.columns = allocate(Int32Array, capacity);
    this.values = allocate(Float64Array, capacity * arithmetic.parts);
  }

  /** Adds a row with `source[origin + indices[k]]` in `columns[k]`, for k in [start, end). Leaves out zeros. */
  addRow(
    columns: Int32Array,
    source: Float64Array,
    indices: Int32Array,
    start: number,
    end: number,
    origin = 0,
  ): void {
    const { arithmetic } = this;
    const ownColumns = (this.columns = withRoom(this.columns, this.entries + end - start));
    const values = (this.values = withRoom(this.values, (this.entries + end - start) * arithmetic.parts));
    let { entries } = this;
    for (let k = start; k < end; k++) {
      const index = origin + indices[k];
      if (arithmetic.isZero(source, index)) continue;
      ownColumns[entries] = columns[k];
      arithmetic.assign(values, entries++, source, index, 1);
    }
    this.rowPointers[++this.rows] = this.entries = entries;
  }

  toCSR(): HostCSR {
    return {
      shape: [this.size, this.size],
      dtype: this.arithmetic.dtype,
      rowPointers: this.rowPointers,
      columnIndices: this.columns.subarray(0, this.entries),
      values: this.values.subarray(0, this.entries * this.arithmetic.parts),
    };
  }
}

/**
 * The rows of U so far, in supernodes: runs of rows in which each has the columns of the one before, less that
 * one's pivot. A supernode lists its columns once, its pivots first, and is named after its first row.
 */
export class UpperRows implements SharedRows {
  count = 0;
  entries = 0;
  columns: Int32Array;
  values: Float64Array;
  readonly origins: Int32Array;
  /** For each row: its supernode, and where its pivot stands in `columns`. */
  readonly supernodeOf: Int32Array;
  readonly pivotAt: Int32Array;
  /** For each supernode: the row after its last, and where its columns end. */
  readonly rowsEnd: Int32Array;
  readonly columnsEnd: Int32Array;
  /** Where the columns end that a search for fill must follow, or `NONE` before pruning. */
  readonly prunedEnd: Int32Array;
  private columnsUsed = 0;

  constructor(
    readonly size: number,
    readonly arithmetic: Arithmetic,
    capacity: number,
  ) {
    this.columns = new Int32Array(size);
    this.values = allocate(Float64Array, capacity * arithmetic.parts);
    this.origins = new Int32Array(size);
    this.supernodeOf = new Int32Array(size);
    this.pivotAt = new Int32Array(size);
    this.rowsEnd = new Int32Array(size);
    this.columnsEnd = new Int32Array(size);
    this.prunedEnd = noIndices(size);
  }

  /** How many entries the last row has beside its pivot. */
  get lastWidth(): number {
    return this.columnsUsed - this.pivotAt[this.count - 1] - 1;
  }

  /** Adds a row that starts a supernode. It has the values of `x` at the first `width` of `columns`. */
  startSupernode(x: Float64Array, pivot: number, columns: Int32Array, width: number): void {
    const start = this.columnsUsed;
    this.columns = withRoom(this.columns, start + width);
    this.columns[this.columnsUsed++] = pivot;
    for (let k = 0; k < width; k++) if (columns[k] !== pivot) this.columns[this.columnsUsed++] = columns[k];
    this.columnsEnd[this.count] = this.columnsUsed;
    this.append(x, this.count, start);
  }

  extendSupernode(x: Float64Array, pivot: number): void {
    const supernode = this.supernodeOf[this.count - 1];
    const start = this.pivotAt[this.count - 1] + 1;
    this.swap(supernode, start, this.columns.indexOf(pivot, start));
    this.append(x, supernode, start);
  }

  private append(x: Float64Array, supernode: number, start: number): void {
    const { arithmetic, columns } = this;
    const end = this.columnsUsed;
    const origin = this.entries - start;
    const values = (this.values = withRoom(this.values, (origin + end) * arithmetic.parts));
    for (let p = start; p < end; p++) arithmetic.assign(values, origin + p, x, columns[p], 1);
    this.entries = origin + end;
    this.origins[this.count] = origin;
    this.pivotAt[this.count] = start;
    this.supernodeOf[this.count] = supernode;
    this.rowsEnd[supernode] = ++this.count;
  }

  /**
   * Call this for a supernode that updated the last row. If it also has that row's pivot, the last row has
   * all its columns that are no pivots yet, so a search need not follow them (Eisenstat and Liu, 1993).
   */
  prune(supernode: number, stepOf: Int32Array): void {
    if (this.prunedEnd[supernode] !== NONE || this.rowsEnd[supernode] === this.count) return;
    const { columns } = this;
    const pivot = columns[this.pivotAt[this.count - 1]];
    const end = this.columnsEnd[supernode];
    let kept = this.pivotAt[this.rowsEnd[supernode] - 1] + 1;
    let p = kept;
    while (p < end && columns[p] !== pivot) p++;
    if (p === end) return;
    for (p = kept; p < end; p++) if (stepOf[columns[p]] < this.count) this.swap(supernode, kept++, p);
    this.prunedEnd[supernode] = kept;
  }

  private swap(supernode: number, p: number, q: number): void {
    if (p === q) return;
    const { columns, values, origins } = this;
    const { parts } = this.arithmetic;
    swap(columns, p, q);
    for (let row = supernode; row < this.rowsEnd[supernode]; row++) {
      for (let part = 0; part < parts; part++) {
        swap(values, (origins[row] + p) * parts + part, (origins[row] + q) * parts + part);
      }
    }
  }

  /** U, with each column numbered by the step at which it was the pivot. */
  *toCSR(stepOf: Int32Array): Task<HostCSR> {
    const { size, columns, values, origins } = this;
    const writer = new RowWriter(size, this.arithmetic, this.entries);
    const steps = new Int32Array(size);
    const positions = new Int32Array(size);
    const positionOf = new Int32Array(size);
    yield* forEachIndex(size, (row) => {
      const supernode = this.supernodeOf[row];
      const start = this.pivotAt[supernode];
      const width = this.columnsEnd[supernode] - start;
      if (row === supernode) {
        for (let k = 0; k < width; k++) positionOf[(steps[k] = stepOf[columns[start + k]])] = start + k;
        if (width > 2) steps.subarray(0, width).sort();
        for (let k = 0; k < width; k++) positions[k] = positionOf[steps[k]];
      }
      writer.addRow(steps, values, positions, row - supernode, width, origins[row]);
      return 8 * width;
    });
    return writer.toCSR();
  }
}

export function swap(array: Int32Array | Float64Array, i: number, j: number): void {
  const held = array[i];
  array[i] = array[j];
  array[j] = held;
}

/** A list of distinct columns that never allocates. */
export class ColumnList {
  readonly columns: Int32Array;
  count = 0;

  constructor(capacity: number) {
    this.columns = new Int32Array(capacity);
  }

  get last(): number {
    return this.columns[this.count - 1];
  }

  push(column: number): void {
    this.columns[this.count++] = column;
  }

  /** Moves the last column into the gap. */
  remove(column: number): void {
    this.columns[this.columns.indexOf(column)] = this.columns[--this.count];
  }
}
