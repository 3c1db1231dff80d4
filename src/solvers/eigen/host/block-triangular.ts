// A reducible sparse matrix, permuted to block upper triangular form. Its eigenvalues are those of the diagonal blocks,
// whatever couples them, and an eigenvector follows from its block's by back substitution.
import { repeatWhile } from '../../../cooperative-loops';
import { complexOf, isComplex, partsOf, type Complex, type FloatDType } from '../../../dtype';
import type { HostCSR } from '../../../files/sparse-data';
import { positionsIn } from '../../../permutation';
import type { Task } from '../../../task';
import type { IrreducibleBlocks } from './balance';
import { flattened, minus, modulus, scaledBy, ZERO } from './complex';
import { binade, largestMagnitude } from './rotations';
import { reduceToHessenberg, triangularizing, valuesOf } from './schur';
import { solveShifted } from './shifted-solve';
import { Similarity } from './similarity';

/** A range of the permuted rows. */
export interface DiagonalBlock {
  readonly start: number;
  readonly end: number;
}

/** Solves (value·I − block)·x = b. With `isNull`, the system was singular and x is an eigenvector of the block. */
export type BlockSolver = (block: DiagonalBlock, b: Complex[]) => Task<{ x: Complex[]; isNull: boolean }>;

/** The host does the arithmetic of a block with up to so many rows. */
const SMALL_BLOCK = 16;

/** An eigenvector is scaled down when an entry passes this, since it may grow beyond any dtype's range. */
const LARGEST_ENTRY = 2 ** 32;

export const sizeOf = ({ start, end }: DiagonalBlock): number => end - start;
export const isSmallBlock = (block: DiagonalBlock): boolean => sizeOf(block) <= SMALL_BLOCK;

export function diagonalBlocks({ order, blockOf }: IrreducibleBlocks): DiagonalBlock[] {
  const blocks: DiagonalBlock[] = [];
  for (let start = 0, end = 1; end <= order.length; end++) {
    if (end < order.length && blockOf[order[end]] === blockOf[order[start]]) continue;
    blocks.push({ start, end });
    start = end;
  }
  return blocks;
}

export class BlockTriangularForm {
  readonly blocks: readonly DiagonalBlock[];
  readonly #order: Int32Array;
  readonly #positions: Int32Array;

  constructor(
    private readonly A: HostCSR,
    structure: IrreducibleBlocks,
  ) {
    this.blocks = diagonalBlocks(structure);
    this.#order = structure.order;
    this.#positions = positionsIn(structure.order);
  }

  /** The most that a block's eigenvalues can have of a merit that changes no faster than its argument (Gershgorin). */
  meritBound(block: DiagonalBlock, merit: (value: Complex) => number): number {
    let bound = -Infinity;
    for (let row = 0; row < sizeOf(block); row++) {
      let [centre, radius] = [ZERO, 0];
      this.#visitRow(block, row, (column, entry) => {
        if (column === row) centre = entry;
        else radius += modulus(entry);
      });
      bound = Math.max(bound, merit(centre) + radius);
    }
    return bound;
  }

  /** The eigenvalues of a small block. */
  *valuesOf(block: DiagonalBlock): Task<Complex[]> {
    const rows = this.#dense(block);
    if (rows.length === 1) return rows[0];
    const entries = flattened(rows.flat(), this.A.dtype);
    const scale = binade(largestMagnitude(entries));
    const h = new Similarity(
      rows.length,
      entries.map((entry) => entry / scale),
      this.A.dtype,
    );
    reduceToHessenberg(h);
    yield* triangularizing(h);
    return valuesOf(h).map((value) => scaledBy(scale, value));
  }

  /** The block as a matrix of its own, or else `shift`·I less the block. A real one becomes complex if `widens`. */
  submatrix(block: DiagonalBlock, shift?: Complex, widens = false): HostCSR {
    const size = sizeOf(block);
    const dtype: FloatDType = widens ? complexOf(this.A.dtype) : this.A.dtype;
    const rowPointers = new Int32Array(size + 1);
    const [columns, values]: number[][] = [[], []];
    const append = (column: number, { re, im }: Complex): void => {
      columns.push(column);
      values.push(re);
      if (isComplex(dtype)) values.push(im);
    };
    for (let row = 0; row < size; row++) {
      this.#visitRow(block, row, (column, entry) => append(column, shift ? minus(ZERO, entry) : entry));
      if (shift) append(row, shift);
      rowPointers[row + 1] = columns.length;
    }
    const columnIndices = Int32Array.from(columns);
    return { shape: [size, size], dtype, rowPointers, columnIndices, values: Float64Array.from(values) };
  }

  /** The interleaved unit eigenvector of the whole matrix, from the eigenvector `own` of the block of this index. */
  *eigenvector(index: number, value: Complex, own: Complex[], solveLarge: BlockSolver): Task<Float64Array> {
    const x = new Float64Array(2 * this.#order.length);
    // Entries from here on are zero. Old ones underflow as the vector shrinks, so all the scalings take linear time.
    let end = 2 * this.blocks[index].end;
    const store = ({ start }: DiagonalBlock, entries: readonly Complex[]): void => {
      x.set(flattened(entries, 'complex128'), 2 * start);
      const peak = largestMagnitude(x.subarray(2 * start, 2 * (start + entries.length)));
      if (peak <= LARGEST_ENTRY) return;
      for (let at = 2 * start; at < end; at++) x[at] /= peak;
      while (x[end - 1] === 0) end--;
    };
    store(this.blocks[index], own);
    while (index > 0) {
      yield* repeatWhile(
        () => index > 0 && isSmallBlock(this.blocks[index - 1]),
        () => {
          const block = this.blocks[--index];
          const b = this.#couplings(block, x);
          if (b) store(block, solveShifted(this.#dense(block), value, b));
          return 100 * sizeOf(block) ** 2;
        },
      );
      const large = index > 0 ? this.blocks[--index] : undefined;
      const b = large && this.#couplings(large, x);
      if (!b) continue;
      const solution = yield* solveLarge(large, b);
      if (solution.isNull) x.fill(0);
      store(large, solution.x);
    }
    const length = Math.sqrt(x.reduce((sum, part) => sum + part * part, 0));
    return x.map((_, at) => x[2 * this.#positions[at >> 1] + (at & 1)] / length);
  }

  /** The product of the block's rows with the interleaved x, unless that is zero. */
  #couplings({ start, end }: DiagonalBlock, x: Float64Array): Complex[] | undefined {
    const whole = { start: 0, end: this.#order.length };
    const sums: Complex[] = [];
    for (let row = start; row < end; row++) {
      const sum = { re: 0, im: 0 };
      this.#visitRow(whole, row, (column, { re, im }) => {
        sum.re += re * x[2 * column] - im * x[2 * column + 1];
        sum.im += re * x[2 * column + 1] + im * x[2 * column];
      });
      sums.push(sum);
    }
    return sums.some(({ re, im }) => re !== 0 || im !== 0) ? sums : undefined;
  }

  #dense(block: DiagonalBlock): Complex[][] {
    return Array.from({ length: sizeOf(block) }, (_, row) => {
      const entries = new Array<Complex>(sizeOf(block)).fill(ZERO);
      this.#visitRow(block, row, (column, entry) => (entries[column] = entry));
      return entries;
    });
  }

  /** Visits a row's entries within a block. Rows and columns count from the block's start. */
  #visitRow(block: DiagonalBlock, row: number, visit: (column: number, entry: Complex) => void): void {
    const { rowPointers, columnIndices, values, dtype } = this.A;
    const [original, parts] = [this.#order[block.start + row], partsOf(dtype)];
    for (let at = rowPointers[original]; at < rowPointers[original + 1]; at++) {
      const position = this.#positions[columnIndices[at]];
      if (position < block.start || position >= block.end) continue;
      visit(position - block.start, { re: values[parts * at], im: parts === 2 ? values[2 * at + 1] : 0 });
    }
  }
}
