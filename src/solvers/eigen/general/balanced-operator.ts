// Balances the operator of `eigs`, and takes its eigenvectors back.
import { isComplex, realOf } from '../../../dtype';
import type { HostCSR } from '../../../files/sparse-data';
import { DenseSnapshot } from '../../../matrix/dense/snapshot';
import { SparseData } from '../../../matrix/sparse/data';
import { identityOrder } from '../../../permutation';
import type { Task } from '../../../task';
import { Formula } from '../../../vector/formula';
import { Vector } from '../../../vector/vector';
import { hold, type HeldOperator } from '../../operators';
import { balancingInPlace, unbalancingInPlace } from '../dense/balancing';
import { balancedValues, findBalance, type Balance, type IrreducibleBlocks } from '../host/balance';
import { largestMagnitude } from '../host/rotations';
import { explainRefusal, magnitudeProduct, type CheckedValue } from '../driver/accuracy';
import { checkPairs, plainValues, type Pairs } from '../driver/attempts';
import { afterProduct, type Run } from '../driver/run';
import { isSparsePencil } from '../driver/shifted-systems';

export interface BalancedOperator {
  readonly A: HeldOperator;
  readonly M?: HeldOperator;
  readonly balance: Balance;
}

interface Balancing {
  /** A copy of A, unless it needs no scaling. */
  readonly balanced?: BalancedOperator;
  /** The blocks of a sparse matrix that is reducible and not Hermitian. */
  readonly structure?: IrreducibleBlocks;
}

/** A sparse matrix is scaled in steps so fine that one which is similar to a Hermitian matrix becomes that. */
const SPARSE_RESOLUTION = 2 ** -36;

/** A matrix-free operator is balanced once no row's norm exceeds its spectral radius by this factor, in up to so many sweeps. */
const PROBING = { excess: 64, sweeps: 8 };

const multiplyEntries = new Formula('product = x * factors');
const divideEntries = new Formula('y /= factors');

/** A lower bound on ‖A‖₂, which may be far above the spectral radius. */
export function* generalNorm(run: Run): Task<number> {
  return Math.max(yield* run.estimateNorm(1), yield* run.estimateNorm());
}

export function* balancing(run: Run): Task<Balancing> {
  const { context } = run;
  const { stored } = run.A;
  if (run.M && !isSparsePencil(run)) return {};
  if (!stored) return { balanced: yield* balancingByProducts(run) };
  if (yield* stored.isHermitian()) return {};
  if (stored instanceof DenseSnapshot) {
    using copy = stored.copy.clone();
    const balance = yield* balancingInPlace(copy);
    return { balanced: balance?.exponents && { A: hold(copy, context, run), balance } };
  }
  if (!(stored instanceof SparseData)) return {};
  const rows = yield* stored.toHost();
  const { order, blockOf, exponents } = yield* findBalance(rows, SPARSE_RESOLUTION);
  const structure = blockOf[order[0]] > 0 && !run.M ? { order, blockOf } : undefined;
  if (!exponents) return { structure };
  const A = yield* scaledCopy(run, stored, rows, exponents);
  const mass = run.M?.stored as SparseData | undefined;
  const M = mass && (yield* scaledCopy(run, mass, yield* mass.toHost(), exponents));
  if (!A || (mass && !M)) return { structure };
  // Krylov methods do not depend on the order, so the rows keep theirs.
  return { structure, balanced: { A, M, balance: { order: identityOrder(order.length), exponents } } };
}

/** D⁻¹·A·D, unless that overflows. The run owns it. */
function* scaledCopy(
  run: Run,
  A: SparseData,
  rows: HostCSR,
  exponents: Float64Array,
): Task<HeldOperator | undefined> {
  const values = Vector.upload(yield* balancedValues(rows, exponents), run.dtype, run.context);
  const scaled = run.own(A.withValues(values));
  if ((yield* scaled.rowStatistics()).firstNotFinite !== undefined) return undefined;
  yield* scaled.prepare();
  return { operator: scaled, stored: scaled };
}

/** Without the entries, it raises each factor of D until that row of D⁻¹·|A|·D is not far above the spectral radius. */
function* balancingByProducts(run: Run): Task<BalancedOperator | undefined> {
  const { dtype, context } = run;
  const { operator } = run.A;
  const [size] = operator.shape;
  const radius = operator.hermitian ? 0 : yield* run.estimateNorm();
  const d = new Float64Array(size).fill(1);
  for (let sweep = 0; sweep < PROBING.sweeps && radius > 0; sweep++) {
    using real = Vector.upload(d, realOf(dtype), context);
    using factors = real.astype(dtype);
    using product = yield* magnitudeProduct(run, factors, size);
    const excesses = Float64Array.from(
      (yield* product.reading()) as Float64Array,
      (sum, row) => sum / d[row] / radius,
    );
    if (largestMagnitude(excesses) <= PROBING.excess) {
      if (sweep === 0) return undefined;
      const balance = { order: identityOrder(size), exponents: d.map(Math.log2) };
      return { A: { operator: similarOperator(run, run.own(factors.share())) }, balance };
    }
    excesses.forEach((excess, row) => (d[row] *= 2 ** Math.max(0, Math.floor(Math.log2(excess)) - 1)));
  }
  return undefined;
}

/** D⁻¹·A·D. */
function similarOperator(run: Run, factors: Vector): HeldOperator['operator'] {
  const { operator } = run.A;
  const { shape, dtype, recordable } = operator;
  const product = run.own(factors.blank());
  return {
    shape,
    dtype,
    recordable,
    apply(x, y) {
      multiplyEntries.run(dtype, { product, x, factors });
      return afterProduct(operator.apply(product, y), () => divideEntries.run(dtype, { y, factors }));
    },
  };
}

/** Takes pairs of the balanced matrix back to A. The values stand, but the vectors must pass again. */
export function* unbalancing(run: Run, found: Pairs, balance: Balance): Task<Pairs> {
  if (found.values.length === 0) return found;
  yield* unbalancingInPlace(found.vectors[0], balance);
  return yield* checkVectors(run, found);
}

/** Measures the residuals of new vectors for values that have been checked. */
export function* checkVectors(run: Run, found: Pairs): Task<Pairs> {
  if (found.values.length === 0) return found;
  const [vectors] = found.vectors;
  const given = isComplex(vectors.dtype) ? plainValues(found) : undefined;
  const again = yield* checkPairs(run, vectors, yield* generalNorm(run), given);
  const values = found.values.map((checked, index): CheckedValue => {
    const { residual, massNorm, accuracy } = again.values[index];
    return {
      ...checked,
      residual,
      massNorm,
      accuracy: accuracy === 'unconverged' ? accuracy : checked.accuracy,
    };
  });
  const advice =
    "The values may be right, but A's eigenvectors are too ill-conditioned. Raise rtol, or scale A.";
  return { ...found, values, failure: found.failure ?? explainRefusal(values, advice) };
}
