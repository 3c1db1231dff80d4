import { isDouble, type FloatDType } from '../../dtype';
import type { Task } from '../../task';
import { Formula } from '../../vector/formula';
import type { StoredMatrix } from '../../vector/operator/stored';
import { DeviceSpace } from '../../vector/space/device-space';
import type { Vector } from '../../vector/vector';
import { greatestFor } from '../driver/distribution';

const extremes = new Formula(`
  least = min(norms)
  greatest = max(isfinite(norms) ? norms : 0)
`);

export interface NormRange {
  readonly least: number;
  readonly greatest: number;
}

/** The least and greatest norm among the rows that are not empty. */
export function* normRange(norms: Vector): Task<NormRange> {
  using space = new DeviceSpace(norms.length, norms.dtype as FloatDType, norms.context);
  const [least, greatest] = yield* space.measure(extremes, ['least', 'greatest'], { norms });
  return { least, greatest };
}

const middles = new WeakMap<StoredMatrix, number>();

/** The exponent of two that lies halfway between those of the rows' norms. */
function* middleExponent(matrix: StoredMatrix): Task<number> {
  const known = middles.get(matrix);
  if (known !== undefined) return known;
  const local = yield* normRange((yield* matrix.rowStatistics()).rowNorms);
  const least = -(yield* greatestFor(matrix, -local.least));
  const greatest = yield* greatestFor(matrix, local.greatest);
  const middle = Math.round((Math.log2(least) + Math.log2(greatest)) / 2);
  middles.set(matrix, middle);
  return middle;
}

/** 1, unless squares of the matrix's entries risk leaving the dtype's range. Then a power of two that brings them near 1. */
export function* safeScale(matrix: StoredMatrix, dtype = matrix.dtype): Task<number> {
  const middle = yield* middleExponent(matrix);
  const range = rangeOf(matrix.dtype);
  return Math.abs(middle) > rangeOf(dtype) / 4 ? 2 ** -Math.max(-range, Math.min(range, middle)) : 1;
}

const rangeOf = (dtype: FloatDType): number => (isDouble(dtype) ? 1022 : 126);
