import type { SparseData } from '../../matrix/sparse/data';
import { estimateFill } from '../../matrix/sparse/ordering/fill-estimate';
import type { Task } from '../../task';
import type { Forecast } from './direct-solver';
import { numericSeconds } from './multifrontal/symbolic';

/** A rough forecast of a sparse factorization that needs no ordering, if the pattern allows one. */
export function* estimateFactorization(matrix: SparseData): Task<Required<Forecast> | undefined> {
  const { pattern, context, dtype } = matrix;
  const fill = yield* pattern.derive('fill estimate', function* () {
    const pointers = yield* pattern.rowPointers.reading();
    return yield* estimateFill({
      size: pattern.shape[0],
      pointers,
      neighbors: yield* pattern.columnIndices.reading(),
    });
  });
  if (!fill) return undefined;
  const sides = (yield* matrix.isHermitian()) || (yield* matrix.isSymmetric()) ? 1 : 2;
  const both = { entries: sides * fill.entries, flops: sides * fill.flops };
  return { ...both, seconds: numericSeconds(context, dtype, both) };
}
