import { SingularMatrixError } from '../../../errors';
import type { GraphPattern } from '../../../matrix/sparse/ordering/graph';
import { keepCompiled } from '../../../matrix/sparse/ordering/keep-compiled';
import { identityOrder, NONE, noIndices } from '../../../permutation';
import { inBlocks, inRowBlocks, SLICE_WORK } from '../../../cooperative-loops';
import { yieldToEventLoop, type Task } from '../../../task';
import { MinHeap } from './min-heap';
import type { Exponents, Magnitudes } from './scaling';

/** Entries this close to 1, in binary orders of magnitude, count as 1. Rounding must not break ties. */
const TIE = 1e-9;

/** A column for each row, and a scaling under which those entries are among the largest. */
export interface MatchedDiagonal {
  columnOf: Int32Array;
  exponents: Exponents;
  /** Set if the pattern alone makes the matrix singular. The rows that are left over then get columns without an entry. */
  singularity?: SingularMatrixError;
}

export interface MatchingOptions {
  /** For a symmetric matrix: whether to begin with pairs of rows that take each other's columns. */
  inPairs?: boolean;
  /** Whether entries somewhat below the best will do, which spares most searches. */
  isLenient?: boolean;
}

/**
 * In binary orders of magnitude, how far below 1 a lenient choice may lie. It must be more than a half: a stencil's second
 * largest entries, matched along a line, make a recurrence that grows exponentially.
 */
const LENIENCY = 0.9;

/**
 * Picks one entry in each row and column so that their product is largest, after Duff and Koster, "On algorithms for
 * permuting large entries to the diagonal of a sparse matrix" (2001). `start` must scale no entry above 1.
 */
export function* matchDiagonal(
  magnitudes: Magnitudes,
  start: Exponents,
  { inPairs = false, isLenient = false }: MatchingOptions = {},
): Task<MatchedDiagonal> {
  const exponents = { rows: start.rows.slice(), columns: start.columns.slice() };
  const slack = isLenient ? LENIENCY : TIE;
  const matching = new Matching(magnitudes, exponents);
  const take = (choice: Choice, within: number): Task<void> =>
    inRowBlocks(magnitudes.rowPointers, (begin, end) => matching.takeUnitEntries(begin, end, choice, within));
  // The best pairs go first, or a row that settles for less could push each of the next ones off its best.
  for (const within of inPairs ? new Set([TIE, slack]) : []) yield* take('pair', within);
  yield* take('own', slack);
  yield* take('any', slack);
  while (matching.search()) yield* yieldToEventLoop();
  const { columnOf } = matching;
  const singularity = pairLeftovers(columnOf);
  return { columnOf, singularity, exponents: isNear(exponents, start) ? exponents : start };
}

/** Gives the unmatched rows the unmatched columns, and reports the first pair. */
function pairLeftovers(columnOf: Int32Array): SingularMatrixError | undefined {
  const firstRow = columnOf.indexOf(NONE);
  if (firstRow === NONE) return undefined;
  const isMatched = new Uint8Array(columnOf.length);
  for (const column of columnOf) if (column !== NONE) isMatched[column] = 1;
  const freeColumns = identityOrder(columnOf.length).filter((column) => !isMatched[column]);
  let row = firstRow;
  for (const column of freeColumns) {
    row = columnOf.indexOf(NONE, row);
    columnOf[row] = column;
  }
  return new SingularMatrixError(
    `The matrix is singular: its pattern of nonzeros leaves row ${firstRow} and column ${freeColumns[0]} ` +
      `without a pivot. Look for a missing equation or an unused unknown, or use method 'lsqr'.`,
  );
}

/** Along a chain of entries, a matching's scales can grow exponentially, and then do more harm than good. */
const MOST_EXPONENT_DRIFT = 64;

function isNear({ rows, columns }: Exponents, start: Exponents): boolean {
  for (let k = 0; k < rows.length; k++)
    if (Math.max(rows[k] - start.rows[k], start.columns[k] - columns[k]) > MOST_EXPONENT_DRIFT) return false;
  return true;
}

export function* renameColumns(
  { shape, rowPointers, columnIndices }: GraphPattern,
  names: Int32Array,
): Task<GraphPattern> {
  const renamed = new Int32Array(rowPointers[shape[0]]);
  yield* inBlocks(renamed.length, (begin, end) => rename(columnIndices, names, renamed, begin, end));
  return { shape, rowPointers, columnIndices: renamed };
}

function rename(
  columns: Int32Array,
  names: Int32Array,
  renamed: Int32Array,
  begin: number,
  end: number,
): void {
  for (let p = begin; p < end; p++) renamed[p] = names[columns[p]];
}

type Choice = 'pair' | 'own' | 'any';

/** Grows a matching along shortest augmenting paths, by Dijkstra's method. Steps return their work. */
class Matching {
  readonly columnOf: Int32Array;
  /** Searches have started from all free rows before it. */
  private nextRow = 0;
  private readonly rowOf: Int32Array;
  private readonly heap = new MinHeap();
  /** For each column. It is −∞ once final, and stays so for columns that lead to no free one. */
  private readonly distance: Float64Array;
  private readonly reachedFrom: Int32Array;
  /** The columns that the present search has reached, and the final distance of those that have one. */
  private readonly reached: Int32Array;
  private reachedCount = 0;
  private readonly settled: Float64Array;
  private root = NONE;
  private nearestFree = NONE;
  private shortest = Infinity;

  constructor(
    readonly magnitudes: Magnitudes,
    readonly exponents: Exponents,
  ) {
    const size = magnitudes.shape[0];
    this.columnOf = noIndices(size);
    this.rowOf = noIndices(size);
    this.distance = new Float64Array(size).fill(Infinity);
    this.reachedFrom = new Int32Array(size);
    this.reached = new Int32Array(size);
    this.settled = new Float64Array(size);
  }

  /**
   * Matches free rows to free columns in which their entries scale to 1, or `within` so much of it: each to its `own`, or to `any`. A `pair` is for a
   * row whose own will not do, and gives that one to the row of the column that it takes.
   */
  takeUnitEntries(begin: number, end: number, choice: Choice, within: number): void {
    const { columnOf, rowOf } = this;
    const { rowPointers, columnIndices, diagonals } = this.magnitudes;
    const [isPair, isOwn] = [choice === 'pair', choice === 'own'];
    for (let row = begin; row < end; row++) {
      if (columnOf[row] !== NONE) continue;
      const isOwnFit =
        rowOf[row] === NONE && diagonals[row] !== NONE && this.shortfall(row, diagonals[row]) < within;
      let found = isOwnFit ? row : NONE;
      for (let p = rowPointers[row], least = within; !isOwnFit && !isOwn && p < rowPointers[row + 1]; p++) {
        const shortfall = rowOf[columnIndices[p]] === NONE ? this.shortfall(row, p) : Infinity;
        if (shortfall >= least) continue;
        found = columnIndices[p];
        least = shortfall - TIE;
      }
      if (found === NONE || (isPair && found === row)) continue;
      columnOf[row] = found;
      rowOf[found] = row;
      if (!isPair) continue;
      columnOf[found] = row;
      rowOf[row] = found;
    }
  }

  /** Searches for a millisecond or so, and tells whether more is to be done. */
  search(): boolean {
    for (let work = 0; work < SLICE_WORK; work += 8) {
      if (this.root === NONE && this.nextRow === this.columnOf.length) return false;
      work += this.root === NONE ? this.startSearch() : this.continueSearch();
    }
    return true;
  }

  /** From the next row that is still free. */
  private startSearch(): number {
    const row = this.columnOf.indexOf(NONE, this.nextRow);
    this.nextRow = row < 0 ? this.columnOf.length : row + 1;
    if (row < 0) return 0;
    this.root = row;
    this.shortest = Infinity;
    return this.scan(row, 0);
  }

  private continueSearch(): number {
    const distance = this.heap.leastKey;
    if (distance >= this.shortest) return this.endSearch();
    const column = this.heap.pop();
    if (distance > this.distance[column]) return 0;
    this.distance[column] = -Infinity;
    this.settled[column] = distance;
    return this.scan(this.rowOf[column], distance);
  }

  /** How far a scaled entry is below 1. */
  private shortfall(row: number, entry: number): number {
    const { logs, columnIndices } = this.magnitudes;
    return -(logs[entry] + this.exponents.rows[row] + this.exponents.columns[columnIndices[entry]]);
  }

  private scan(row: number, rowDistance: number): number {
    const { rowPointers, columnIndices } = this.magnitudes;
    for (let p = rowPointers[row]; p < rowPointers[row + 1]; p++) {
      const column = columnIndices[p];
      const shortfall = this.shortfall(row, p);
      const distance = rowDistance + (shortfall < TIE ? 0 : shortfall);
      if (distance >= this.shortest || distance >= this.distance[column]) continue;
      this.reachedFrom[column] = row;
      if (this.rowOf[column] === NONE) {
        this.nearestFree = column;
        this.shortest = distance;
      } else {
        if (this.distance[column] === Infinity) this.reached[this.reachedCount++] = column;
        this.distance[column] = distance;
        this.heap.push(column, distance);
      }
    }
    return 8 * (rowPointers[row + 1] - rowPointers[row]);
  }

  private endSearch(): number {
    const work = this.reachedCount;
    if (this.shortest < Infinity) {
      this.rescale();
      this.augment();
    }
    this.root = NONE;
    this.heap.size = this.reachedCount = 0;
    return work;
  }

  /** Scales the entries on the shortest path to 1, keeps matched ones there, and takes none above. Forgets the distances. */
  private rescale(): void {
    const { rows, columns } = this.exponents;
    rows[this.root] += this.shortest;
    for (let k = 0; k < this.reachedCount; k++) {
      const column = this.reached[k];
      const shift = this.distance[column] === -Infinity ? this.shortest - this.settled[column] : 0;
      rows[this.rowOf[column]] += shift;
      columns[column] -= shift;
      this.distance[column] = Infinity;
    }
  }

  private augment(): void {
    for (let column = this.nearestFree; column !== NONE;) {
      const row = this.reachedFrom[column];
      const released = this.columnOf[row];
      this.columnOf[row] = column;
      this.rowOf[column] = row;
      column = released;
    }
  }
}

const [none, noExponents] = [new Int32Array(0), new Float64Array(0)];
keepCompiled(
  new Matching(
    { shape: [0, 0], rowPointers: none, columnIndices: none, logs: new Float32Array(0), diagonals: none },
    { rows: noExponents, columns: noExponents },
  ),
);
