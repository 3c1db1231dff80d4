import { indexBlocks } from '../../../kernels/sparse/formats/blocks';
import type { Task } from '../../../task';
import { Vector } from '../../../vector/vector';
import type { Pattern } from '../pattern';

/** Larger blocks, such as a shell's of 6 × 6, are made of these. */
const SIZES = [3, 2];

/** In a smaller matrix, the search and a kernel of its own cost more than the indices that they save. */
const LEAST_ENTRIES = 2 ** 16;

export interface DenseBlocks {
  readonly size: number;
  /** The first column of each block. */
  readonly columns: Vector<'int32'>;
}

/** The square blocks that make up the whole pattern, if it has such and its device is a CPU. They belong to the pattern. */
export function* denseBlocksOf(pattern: Pattern): Task<DenseBlocks | undefined> {
  const { context, nnz, shape } = pattern;
  if (context.profile.style !== 'cpu' || nnz < LEAST_ENTRIES) return undefined;
  return yield* pattern.derive('dense blocks', function* (owner) {
    for (const size of SIZES.filter((side) => shape[0] % side === 0 && nnz % side ** 2 === 0)) {
      using columns = Vector.allocate(nnz / size ** 2, 'int32', context);
      using isIrregular = Vector.allocate(1, 'int32', context).assign(0);
      const args = { ...pattern.args, size, block_columns: columns, is_irregular: isIrregular };
      indexBlocks(context).launch(pattern.rowGroups, args);
      if ((yield* isIrregular.reading())[0] === 0) return { size, columns: owner.own(columns.share()) };
    }
    return undefined;
  });
}
