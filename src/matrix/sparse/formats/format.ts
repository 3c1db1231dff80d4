import type { FloatDType } from '../../../dtype';
import type { Resources } from '../../../resources';
import type { Task } from '../../../task';
import type { RowProduct } from '../../../vector/operator';
import type { Vector } from '../../../vector/vector';
import type { Pattern } from '../pattern';

/** How a sparse matrix is stored for products: compressed rows, diagonals, or sliced ELLPACK. */
export type SparseFormat = 'csr' | 'dia' | 'sell';

/** A pattern laid out in one format. It serves every set of values that the pattern gets. */
export interface Arrangement {
  readonly format: SparseFormat;
  /** Lays values out, in memory that `owner` is given. */
  pack(values: Vector<FloatDType>, owner: Resources): Task<RowProduct>;
}

/**
 * Lays a pattern out, in memory that `owner` is given. It declines a pattern that the format cannot hold and, unless
 * it `isDemanded`, one for which the format would be slow.
 */
export type Arranger = (
  pattern: Pattern,
  owner: Resources,
  isDemanded: boolean,
) => Task<Arrangement | undefined>;
