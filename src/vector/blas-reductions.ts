// BLAS 1: reductions. Given a `result`, each leaves its value there and does not wait.
import { show } from '../arguments';
import { groupsFor } from '../context/profile';
import { checkFloatDType, realOf, type DType, type Numeric, type ValueOf } from '../dtype';
import { ArgumentError } from '../errors';
import { candidatesKernel, winnerKernel } from '../kernels/iamax';
import { memo } from '../memo';
import type { DenseArray } from './array';
import { checkArray, checkLike, checkResult, checkVector } from './checks';
import { Formula } from './formula';
import { mayOverlap } from './layout';
import { reductions } from './reductions';
import { Scalar } from './scalar';
import { Vector } from './vector';

/** A reduction of one array. It waits and gives the value, or else leaves it in `result` without waiting. */
export interface Reduction {
  <D extends DType>(x: DenseArray<D>): ValueOf<D>;
  <S extends Scalar>(x: DenseArray, result: S): S;
}

/** Like a `Reduction`, with a real value. */
export interface Norm {
  (x: DenseArray): number;
  <S extends Scalar>(x: DenseArray, result: S): S;
}

/** Like a `Reduction`, of two arrays. */
export interface InnerProduct {
  <D extends DType>(x: DenseArray<D>, y: DenseArray<D>): ValueOf<D>;
  <D extends DType>(x: DenseArray<D>, y: DenseArray<D>, result: Scalar<D>): Scalar<D>;
}

function reduce(
  formula: Formula,
  operands: { x: DenseArray; y?: DenseArray },
  dtype: DType,
  result?: Scalar,
): Numeric | Scalar {
  const { x } = operands;
  if (result === undefined) return x.reduceSync(formula, operands, dtype);
  formula.run(x.dtype, { ...operands, result: checkResult(result, x, dtype, x.dtype) });
  return result;
}

const innerProduct = (formula: Formula): InnerProduct =>
  ((x: DenseArray, y: DenseArray, result?: Scalar) =>
    reduce(formula, { x: checkArray(x, 'x'), y: checkLike(y, 'y', x) }, x.dtype, result)) as InnerProduct;

const norm = (formula: Formula): Norm =>
  ((x: DenseArray, result?: Scalar) =>
    reduce(formula, { x }, realOf(checkFloatDType(checkArray(x, 'x').dtype, 'A norm')), result)) as Norm;

const reduction = (formula: Formula, needsElements?: string): Reduction =>
  ((x: DenseArray, result?: Scalar) => {
    checkArray(x, 'x');
    return reduce(formula, { x: needsElements ? x.checkOrdered(needsElements) : x }, x.dtype, result);
  }) as Reduction;

/** Σ x̄ᵢyᵢ. */
export const dot = innerProduct(reductions.dot);

/** Σ xᵢyᵢ, with no conjugation. */
export const dotu = innerProduct(reductions.dotu);

/** Σ |xᵢ|, the 1-norm. */
export const asum = norm(reductions.asum);

/** The 2-norm, which neither overflows nor underflows. */
export const nrm2 = norm(reductions.nrm2);

/** max |xᵢ|, the ∞-norm. */
export const amax = norm(reductions.amax);

/** Σ xᵢ. */
export const sum = reduction(reductions.sum);

/** The least element, or NaN if there is one. */
export const min = reduction(reductions.min, 'minimum');

/** The greatest element, or NaN if there is one. */
export const max = reduction(reductions.max, 'maximum');

/** The index of the first element of the greatest magnitude, or of the first NaN. */
export function iamax(x: Vector): number;
/** Leaves the index in an integer `result`, without waiting. */
export function iamax<S extends Scalar>(x: Vector, result: S): S;
export function iamax(x: Vector, result?: Scalar): number | Scalar {
  const { context, length, dtype, strides } = checkVector(x, 'x').checkNotEmpty('greatest element');
  if (result === undefined) {
    using index = Scalar.allocate('int64', context);
    return Number(iamax(x, index).valueSync());
  }
  checkResult(result, x, 'int64', 'uint64', ...(length <= 2 ** 31 ? (['int32', 'uint32'] as const) : []));
  const groups = groupsFor(context.profile, length);
  using candidates = Vector.allocate(2 * groups, 'uint64', context);
  candidatesKernel(context, dtype, strides[0] !== 1).launch(groups, {
    x,
    candidates,
    count: length,
    stride: strides[0],
  });
  winnerKernel(context, result.dtype).launch(1, { candidates, result, count: groups });
  return result;
}

/** More would spill registers, and `x` is by then a small part of what is read. */
const DOTS_AT_ONCE = 8;
const dotFormulas = new Map<number, Formula>();

/** One vector against many: element k of the result is `dot(x, ys[k])`. It reads `x` once for every eight of them. */
export function dots<D extends DType>(x: Vector<D>, ys: readonly Vector<D>[], result?: Vector<D>): Vector<D> {
  const given: unknown = ys;
  if (!Array.isArray(given)) throw new ArgumentError(`ys must be an array of vectors; got ${show(ys)}.`);
  checkVector(x, 'x');
  for (const [k, y] of ys.entries()) checkLike(y, `ys[${k}]`, x);
  if (result === undefined)
    return Vector.allocate(ys.length, x.dtype, x.context).filled((all) => dots(x, ys, all));

  x.checkCompanion(checkVector(result, 'result', ys.length));
  if (result.conjugated || [x, ...ys].some((input) => mayOverlap(input, result))) {
    using apart = dots(x, ys);
    return result.copyFrom(apart);
  }
  for (let first = 0; first < ys.length; first += DOTS_AT_ONCE) {
    const batch = ys.slice(first, first + DOTS_AT_ONCE);
    const cells = batch.map((_, k) => new Scalar(result.viewing((first + k) * result.strides[0], [], [])));
    const operands: Record<string, DenseArray> = { x };
    batch.forEach((y, k) => Object.assign(operands, { [`y${k}`]: y, [`result${k}`]: cells[k] }));
    const source = (): string => batch.map((_, k) => `result${k} = dot(x, y${k})`).join('\n');
    try {
      memo(dotFormulas, batch.length, () => new Formula(source())).run(x.dtype, operands);
    } finally {
      for (const cell of cells) cell.dispose();
    }
  }
  return result;
}
