import { ArgumentError, type SingularMatrixError } from '../../../errors';
import type { HostCSR } from '../../../matrix/sparse/host';
import { predictFill } from '../../../matrix/sparse/ordering/fill';
import {
  graphOf,
  squareSize,
  subgraph,
  type Graph,
  type GraphPattern,
} from '../../../matrix/sparse/ordering/graph';
import { minimumDegree } from '../../../matrix/sparse/ordering/minimum-degree';
import { identityOrder, positionsIn, reorder } from '../../../permutation';
import { forEachIndex, forEachRow } from '../../../cooperative-loops';
import type { Task } from '../../../task';
import { matchDiagonal, renameColumns, type MatchedDiagonal } from '../pivoting/matching';
import { equilibrate, magnitudesOf, unitDiagonalScaling, type Exponents } from '../pivoting/scaling';
import { arithmeticFor } from './arithmetic';
import { findSingletons } from './singletons';

/**
 * Turns A into the matrix B that is factorized: B[k, l] = rowScale[i] · A[i, j] · columnScale[j],
 * where i = rowOrder[k] and j = columnOrder[l]. The scales are powers of 2.
 */
export interface Arrangement {
  rowOrder: Int32Array;
  columnOrder: Int32Array;
  rowScale: Float64Array;
  columnScale: Float64Array;
}

/** How to factorize a matrix, and at most what a complete LU costs if no pivot has to be exchanged. */
export interface LUPlan extends Arrangement {
  /** Entries of L and U together. */
  entries: number;
  /** Operations on elements. A complex one takes about four times as long as a real one. */
  flops: number;
  /** 1 for each step whose row of U should have the pattern of the one before. */
  repeatsPattern: Uint8Array;
  /** Set if the pattern alone makes the matrix singular. Only an incomplete factorization can go on. */
  singularity?: SingularMatrixError;
}

/** Puts large entries on the diagonal, scales them to about 1, and orders them. No factor is computed. */
export function* planLU(
  matrix: HostCSR,
  ordering: (graph: Graph) => Task<Int32Array> = minimumDegree,
): Task<LUPlan> {
  const size = squareSize(matrix, 'An LU factorization');
  const nonzeros = yield* nonzerosOf(matrix);
  const magnitudes = yield* magnitudesOf(matrix);
  // A matching would spoil a symmetric pattern, so a diagonal that is good enough stays.
  const unitDiagonal = yield* unitDiagonalScaling(magnitudes);
  const { columnOf, exponents, singularity }: MatchedDiagonal = unitDiagonal
    ? { columnOf: identityOrder(size), exponents: unitDiagonal }
    : yield* matchDiagonal(magnitudes, yield* equilibrate(magnitudes));

  const matched = yield* renameColumns(nonzeros, positionsIn(columnOf));
  const { singletons, core, entries } = yield* findSingletons(matched);
  const whole = yield* graphOf(matched);
  const graph = core.length === size ? whole : yield* subgraph(whole, core);
  const fill = yield* predictFill(graph, yield* ordering(graph));

  const rowOrder = new Int32Array(size);
  rowOrder.set(singletons);
  rowOrder.set(reorder(core, fill.order), singletons.length);
  const repeatsPattern = new Uint8Array(size);
  repeatsPattern.set(fill.repeatsPattern, singletons.length);
  return {
    rowOrder,
    columnOrder: reorder(columnOf, rowOrder),
    ...(yield* scalesOf(exponents)),
    entries: entries + fill.entries,
    flops: entries + fill.flops,
    repeatsPattern,
    singularity,
  };
}

/** Powers of 2 scale without rounding. */
function* scalesOf({ rows, columns }: Exponents): Task<Pick<Arrangement, 'rowScale' | 'columnScale'>> {
  const power = (exponent: number): number => 2 ** Math.max(-1022, Math.min(1023, Math.round(exponent)));
  const rowScale = new Float64Array(rows.length);
  const columnScale = new Float64Array(rows.length);
  yield* forEachIndex(rows.length, (k) => {
    rowScale[k] = power(rows[k]);
    columnScale[k] = power(columns[k]);
    return 16;
  });
  return { rowScale, columnScale };
}

/** The pattern without stored zeros. */
function* nonzerosOf(matrix: HostCSR): Task<GraphPattern> {
  const arithmetic = arithmeticFor(matrix.dtype);
  const rowPointers = new Int32Array(matrix.rowPointers.length);
  const columnIndices = new Int32Array(matrix.columnIndices.length);
  yield* forEachRow(matrix.rowPointers, (row, start, end) => {
    let kept = rowPointers[row];
    for (let p = start; p < end; p++) {
      const [magnitude, column] = [arithmetic.magnitude(matrix.values, p), matrix.columnIndices[p]];
      if (!Number.isFinite(magnitude))
        throw new ArgumentError(
          `The entry in row ${row}, column ${column} is not finite. Correct the matrix.`,
        );
      if (magnitude > 0) columnIndices[kept++] = column;
    }
    rowPointers[row + 1] = kept;
  });
  return { shape: matrix.shape, rowPointers, columnIndices };
}
