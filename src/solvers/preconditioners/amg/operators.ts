// The matrices of a hierarchy, in the form and precision that its cycle multiplies by.
import { floorPowerOfTwo, groupsFor } from '../../../context/profile';
import type { FloatDType } from '../../../dtype';
import { aggregateLookUp, teamProduct } from '../../../kernels/amg/products';
import { Codec } from '../../../kernels/sparse/formats/codec';
import { sweptProduct } from '../../../kernels/sparse/formats/compressed';
import type { Indices } from '../../../matrix/sparse/algebra/rows';
import type { Pattern } from '../../../matrix/sparse/pattern';
import type { Resources } from '../../../resources';
import { fusedOperator } from '../../../vector/operator/product';
import type { LinearOperator } from '../../../vector/operator';
import { Vector } from '../../../vector/vector';

export type LevelOperator = LinearOperator<FloatDType>;

/** The vector itself, shared, or a converted copy. */
export const inPrecision = (values: Vector, dtype: FloatDType): Vector<FloatDType> =>
  values.dtype === dtype ? (values.share() as Vector<FloatDType>) : values.astype(dtype);

/** On a GPU, a row of mean length gives each work-item of its team about this many entries. */
const SHARE = 3;

/** Multiplies straight from compressed rows, with no packing. Without `values`, every entry is 1. */
export function rowOperator(
  pattern: Pattern,
  values: Vector | undefined,
  dtype: FloatDType,
  owner: Resources,
): LevelOperator {
  const { context, shape, nnz } = owner.own(pattern.share());
  const { profile } = context;
  const codec = new Codec(values ? 'plain' : 'constant', dtype);
  const coded = owner.own(values ? inPrecision(values, dtype) : Vector.allocate(1, dtype, context).assign(1));
  const args = { ...pattern.args, coded, dictionary: coded };
  if (profile.style === 'cpu')
    return fusedOperator(shape, dtype, { traversal: sweptProduct(codec), groups: pattern.rowGroups, args });
  const team = floorPowerOfTwo(
    Math.min(Math.max(nnz / Math.max(1, shape[0]) / SHARE, 1), 32, profile.groupSize),
  );
  const groups = Math.min(Math.ceil((shape[0] * team) / profile.groupSize) || 1, 2 * profile.maxGroups);
  return fusedOperator(shape, dtype, {
    traversal: teamProduct(codec),
    groups,
    args: { ...args, team_size: team },
  });
}

/** The piecewise-constant prolongator. `aggregates` must outlive it. */
export function lookUpOperator(aggregates: Indices, count: number, dtype: FloatDType): LevelOperator {
  const { context, length } = aggregates;
  const groups = groupsFor(context.profile, length);
  return fusedOperator([length, count], dtype, { traversal: aggregateLookUp, groups, args: { aggregates } });
}
