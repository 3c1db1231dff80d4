import type { FloatDType } from '../../../dtype';
import type { Resources } from '../../../resources';
import type { Task } from '../../../task';
import type { RowProduct } from '../../../vector/operator';
import type { Vector } from '../../../vector/vector';
import type { Pattern } from '../pattern';

export interface PackedValues extends RowProduct {
  /** Whether packing showed that each entry off the diagonal is exactly the conjugate of the one across from it. */
  readonly isMirrored?: boolean;
}

/** A pattern laid out in one format. It serves every set of values that the pattern gets. */
export interface FormatLayout {
  pack(values: Vector<FloatDType>, owner: Resources): Task<PackedValues>;
}

/** A way to store a matrix for products. Each has a line in formats/index.ts. */
export interface StorageFormat {
  /** Whether `auto` should try it, judged from the pattern's sizes and the device alone. */
  isCandidate(pattern: Pattern): boolean;
  /** Declines a pattern that the format cannot hold and, unless the user asked for it, one on which it would be slow. */
  layOut(pattern: Pattern, owner: Resources, isDemanded: boolean): Task<FormatLayout | undefined>;
}

/** Whether there are so many more rows than entries that it pays not to visit the empty ones. */
export const isHypersparse = ({ shape, nnz }: Pattern): boolean => shape[0] >= Math.max(2 ** 16, 4 * nnz);
