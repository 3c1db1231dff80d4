// A call tries methods, from the cheapest to the most robust, until one gives pairs that pass.
import { realOf, type Complex, type DType } from '../../../dtype';
import { Matrix } from '../../../matrix/dense/matrix';
import type { Task } from '../../../task';
import { Formula } from '../../../vector/formula';
import { Vector } from '../../../vector/vector';
import { normRange } from '../../preconditioners/range';
import { selectColumns } from '../dense/graded';
import { flattened } from '../host/complex';
import { checkEigenpair, type CheckedValue } from './accuracy';
import type { Run, RunChanges } from './run';

/** What a method has found. */
export interface Pairs {
  readonly values: readonly CheckedValue[];
  /** A column for each value: the eigenvectors, or the left and the right singular vectors. */
  readonly vectors: readonly Matrix[];
  readonly failure?: string;
  /** Whether it ran out of iterations, so that a variation on the same method would fare no better. */
  readonly isOutOfIterations?: boolean;
}

/** It gives undefined if it does not apply. */
export type Fallback = () => Task<Pairs | undefined>;

/** Row norms that span this factor slow a Krylov method down, and make its rounding errors large beside small values. */
const GRADED_SPAN = 1e6;

const leastNorm = new Formula('result = min(norms)');
const leastRatio = new Formula('result = min(isfinite(masses) ? norms / masses : Infinity)');

/** The least norm of a row of A that is not empty, over that of M's. Without the entries, it is the ratio of whole norms. */
export function* leastRowScale(run: Run): Task<number> {
  const { A, M, dtype } = run;
  const norms = A.stored && (yield* A.stored.rowStatistics()).rowNorms;
  const masses = M?.stored && (yield* M.stored.rowStatistics()).rowNorms;
  const operands = masses ? { norms, masses } : { norms };
  const ofRows = norms
    ? yield* norms.reducing(masses ? leastRatio : leastNorm, operands, realOf(dtype))
    : Infinity;
  if (masses && ofRows < Infinity) return ofRows;
  const norm = ofRows < Infinity ? ofRows : yield* run.estimateNorm();
  return M ? norm / (yield* run.estimateNorm(undefined, M)) : norm;
}

export function* hasGradedRows({ A: { stored } }: Run): Task<boolean> {
  if (!stored || stored.shape[0] === 0) return false;
  const { least, greatest } = yield* normRange((yield* stored.rowStatistics()).rowNorms);
  return greatest / least > GRADED_SPAN;
}

/** Runs a method in a run of its own, whose memory is freed at its end but for the vectors. */
export function* attempting(run: Run, changes: RunChanges, method: (run: Run) => Task<Pairs>): Task<Pairs> {
  using nested = run.nested(changes);
  const found = yield* method(nested);
  const vectors = found.vectors.map((matrix) => run.own(matrix.clone()));
  return { ...found, vectors, isOutOfIterations: found.isOutOfIterations ?? nested.isOutOfIterations };
}

/**
 * The first pairs if they pass, or else those of the first fallback that passes. For a graded matrix, an iteration may mix
 * heavy rows into a vector and so raise its rounding level. Pairs that pass only by that level are then a last resort.
 */
export function* firstSuccess(
  run: Run,
  first: Pairs,
  fallbacks: readonly Fallback[],
  isGraded: boolean,
): Task<Pairs> {
  const isDoubtful = isGraded && first.values.some(({ accuracy }) => accuracy === 'rounding');
  if (!first.failure && !isDoubtful) return first;
  let reserve = first;
  for (const attempt of fallbacks) {
    const found = run.isOverBudget ? undefined : yield* attempt();
    if (found && !found.failure) return found;
    if (found && reserve.values.length === 0) reserve = found;
  }
  return reserve;
}

/** The indices of the `count` items of greatest merit, best first. */
export const bestIndices = <T>(items: readonly T[], count: number, merit: (item: T) => number): number[] =>
  [...items.keys()].sort((a, b) => merit(items[b]) - merit(items[a])).slice(0, count);

/** The `count` pairs of greatest merit, best first. */
export function bestPairs(
  run: Run,
  found: Pairs,
  count: number,
  merit: (value: CheckedValue) => number,
): Pairs {
  const indices = bestIndices(found.values, count, merit);
  const vectors = found.vectors.map((matrix) => run.own(selectColumns(matrix, indices)));
  return { ...found, values: indices.map((index) => found.values[index]), vectors };
}

/** Checks the columns of a matrix as eigenvectors. Those of `eigs` are complex, and come with their values. */
export function* checkPairs(
  run: Run,
  vectors: Matrix,
  norm: number,
  values?: readonly Complex[],
): Task<Pairs> {
  const checked: CheckedValue[] = [];
  for (let index = 0; index < vectors.shape[1]; index++) {
    using x = vectors.column(index);
    checked.push(yield* checkEigenpair(run, x, norm, values?.[index]));
  }
  return { values: checked, vectors: [vectors] };
}

export const plainValues = ({ values }: Pairs): Complex[] => values.map(({ value }) => value);
export const residualsOf = ({ values }: Pairs): number[] =>
  values.map(({ residual, massNorm = 1 }) => residual * massNorm);

export const uploadValues = (run: Run, found: Pairs, dtype: DType): Vector =>
  Vector.upload(flattened(plainValues(found), dtype), dtype, run.context);

/** The eigenvectors, or the singular vectors of one side. It has no columns if there are no pairs. */
export const vectorsOf = (run: Run, { vectors }: Pairs, dtype: DType, side = 0): Matrix =>
  vectors.at(side)?.share() ?? Matrix.allocate([run.A.operator.shape[side], 0], dtype, run.context);
