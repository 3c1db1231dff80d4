// The LU with threshold pivoting over whole rows. It runs on the host, and solves what no plan of pivots could.
import { dtypes, isComplex } from '../../../dtype';
import { OutOfMemoryError } from '../../../errors';
import type { LogDeterminant } from '../../../matrix/dense/factor/determinant';
import type { SparseData } from '../../../matrix/sparse/data';
import type { HostCSR } from '../../../matrix/sparse/host';
import { positionsIn } from '../../../permutation';
import { Resources } from '../../../resources';
import { runSync, type Task } from '../../../task';
import type { Vector } from '../../../vector/vector';
import { isOddPermutation, logDeterminantOf } from '../determinant';
import { renameColumns } from '../pivoting/matching';
import { scalesOf } from '../scales';
import type { FactorizationCost, Factors } from '../sparse-factors';
import { affordableEntries, type LUFactors } from './factors';
import { factorLU } from './lu';
import { planLU, type LUPlan } from './plan';
import { findSingletons } from './singletons';
import { uploadFactors } from './upload';

/** Real operations a second. */
export const HOST_FLOP_RATE = 3e9;

/** A matrix's analysis for that LU. */
export class HostLU {
  readonly cost: FactorizationCost;

  private constructor(
    private readonly matrix: SparseData,
    private readonly host: HostCSR,
    private readonly plan: LUPlan,
  ) {
    const { entries, flops } = plan;
    const { bytes } = dtypes[matrix.dtype];
    this.cost = {
      entries,
      flops,
      bytes: 2 * entries * (bytes + 4),
      largestBuffer: entries * bytes,
      seconds: (flops * (isComplex(matrix.dtype) ? 4 : 1) + 300 * entries) / HOST_FLOP_RATE,
    };
  }

  static *analyze(matrix: SparseData, host: HostCSR): Task<HostLU> {
    const plan = yield* planLU(host);
    if (plan.singularity) throw plan.singularity;
    return new HostLU(matrix, host, plan);
  }

  /** Whether a fair share of the rows can be eliminated without any fill, when each takes its `columnOf`. */
  static *hasTriangularPart(host: HostCSR, columnOf: Int32Array | undefined): Task<boolean> {
    const { singletons } = yield* findSingletons(
      columnOf ? yield* renameColumns(host, positionsIn(columnOf)) : host,
    );
    return 4 * singletons.length >= host.shape[0];
  }

  /** The factors on the host. */
  *eliminate(pivotThreshold: number): Task<LUFactors> {
    const { matrix, host, plan } = this;
    const maxEntries = affordableEntries(matrix.dtype);
    if (plan.entries > maxEntries) {
      throw new OutOfMemoryError(
        `This matrix needs an LU on the host, which would take ${plan.entries} entries, but the limit is ${maxEntries}. ` +
          'Use an iterative method.',
      );
    }
    return yield* factorLU(host, plan, { pivotThreshold, maxEntries });
  }

  *factorize(pivotThreshold: number): Task<Factors> {
    const { matrix, plan } = this;
    using memory = new Resources();
    const found = yield* this.eliminate(pivotThreshold);
    const { apply, inversePivots } = yield* uploadFactors(matrix, found, memory);
    const scales = memory.own(scalesOf(matrix, { rule: 'ROWS', exponents: plan.columnScale.map(Math.log2) }));
    const isOdd = isOddPermutation(found.rowOrder) !== isOddPermutation(found.columnOrder);
    const entries = found.lower.columnIndices.length + found.upper.columnIndices.length;
    const logDeterminant = determinantOf(inversePivots, isOdd, [plan.rowScale, plan.columnScale]);
    const substitute = substitutionWith(memory.own(matrix.share()), apply, pivotThreshold, memory);
    return Object.assign(memory.share(), { entries, pivots: NO_COUNTS, scales, substitute, logDeterminant });
  }
}

const NO_COUNTS = { negative: 0, perturbed: 0, zero: 0 };

const determinantOf =
  (...parts: Parameters<typeof logDeterminantOf>) =>
  (): LogDeterminant =>
    logDeterminantOf(...parts);

/** It takes one right-hand side at a time, and factorizes the adjoint when that is first needed. */
function substitutionWith(
  matrix: SparseData,
  apply: (b: Vector, x: Vector) => void,
  pivotThreshold: number,
  memory: Resources,
): Factors['substitute'] {
  let ofAdjoint: Factors | undefined;
  function* factorizeAdjoint(): Task<Factors> {
    const adjoint = yield* matrix.adjoint();
    return memory.own(
      yield* (yield* HostLU.analyze(adjoint, yield* adjoint.toHost())).factorize(pivotThreshold),
    );
  }
  return (b, x, count, isAdjoint) => {
    if (isAdjoint) {
      ofAdjoint ??= matrix.context.runtime.dispatcher.unrecorded(() => runSync(factorizeAdjoint()));
      return ofAdjoint.substitute(b, x, count, false);
    }
    if (count === 1) return apply(b, x);
    for (let column = 0; column < count; column++) {
      using given = b.slice(column, undefined, count);
      using wanted = x.slice(column, undefined, count);
      using packed = given.clone();
      apply(packed, packed);
      wanted.copyFrom(packed);
    }
  };
}
