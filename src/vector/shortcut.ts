// Most small operations are one kernel over plain vectors, numbers and perhaps a sparse product. For those, planning and looking for overlaps
// would take longer than the driver's own enqueue, so a formula remembers the launch that it last arrived at.
import { plainGroupsFor } from '../context/profile';
import type { Region } from '../context/storage';
import type { DType, Numeric } from '../dtype';
import { fusedKernel } from '../kernels/formula/fused';
import { Pass } from '../kernels/formula/pass';
import type { Plan } from '../kernels/formula/plan';
import type { DenseArray } from './array';
import { isArray, isOperator, type Operand } from './operand';
import type { RowProduct } from './operator';

/** A formula's operands, by the position of their names. The only output comes first. */
type Values = readonly (Operand | undefined)[];

const [ABSENT, NUMBER, SCALAR, VECTOR, OUTPUT, PRODUCT, ROLES] = [0, 1, 2, 3, 4, 5, 6];
/** So many digits of base `ROLES` fit in a small integer. */
const MAX_VALUES = 11;
/** Up to here, a launch takes the host longer than the device. */
const BRIEF_COUNT = 8192;

function roleOf(value: Operand | undefined, dtype: DType, output: DenseArray): number | undefined {
  if (typeof value !== 'object') return value === undefined ? ABSENT : NUMBER;
  if (!isArray(value)) return isOperator(value) ? PRODUCT : undefined;
  if (value.dtype !== dtype || value.conjugated) return undefined;
  if (value !== output && value.storage === output.storage) return undefined;
  const { strides } = value;
  if (strides.length === 0) return SCALAR;
  if (strides.length > 1 || strides[0] !== 1) return undefined;
  return value === output ? OUTPUT : VECTOR;
}

/** Equal for operands that get the same plan in this dtype, given the same traversal. Undefined unless all are plain. */
export function shortcutKey(dtype: DType, values: Values): number | undefined {
  const output = values[0];
  if (!isArray(output) || !(output.shape[0] > 0) || values.length > MAX_VALUES) return undefined;
  let key = 0;
  let operators = 0;
  for (let index = 0; index < values.length; index++) {
    const role = roleOf(values[index], dtype, output);
    if (role === undefined) return undefined;
    if (role === PRODUCT) operators++;
    key = key * ROLES + role;
  }
  // A product cannot read its input from the vector that it writes.
  return operators === 0 || (operators === 1 && !values.includes(output, 1) && productIn(values))
    ? key
    : undefined;
}

/** The product of the operator among the operands, if one launch computes it. */
export function productIn(values: Values): RowProduct | undefined {
  for (const value of values) {
    if (isArray(value) || !isOperator(value)) continue;
    const { fusion } = value;
    return fusion?.form === 'rows' && !fusion.prepare ? fusion : undefined;
  }
  return undefined;
}

/** The one launch of a plan. */
export class Shortcut {
  private constructor(
    private readonly pass: Pass,
    /** For each parameter, the position of its operand, or else its own name: `count`, or one of the product's. */
    private readonly sources: readonly (number | string)[],
  ) {}

  /** Null if the plan has more stages, or needs temporaries. */
  static of(stages: Plan['stages'], names: readonly string[], values: Values): Shortcut | null {
    const [pass] = stages;
    if (stages.length !== 1 || !(pass instanceof Pass)) return null;
    const sources = fusedKernel((values[0] as DenseArray).context, pass).names.map((parameter) => {
      const position = names.findIndex((name) => parameter === `${name}_data`);
      return values[position] === undefined ? parameter : position;
    });
    const known = { count: 0, ...productIn(values)?.args };
    return sources.every((source) => typeof source === 'number' || source in known)
      ? new Shortcut(pass, sources)
      : null;
  }

  launch(values: Values, product: RowProduct | undefined): void {
    const { context, shape } = values[0] as DenseArray;
    const count = shape[0];
    const args = this.sources.map((source) =>
      typeof source === 'number' ? values[source] : source === 'count' ? count : product?.args[source],
    );
    const groups = product ? (product.plainGroups ?? product.groups) : plainGroupsFor(context.profile, count);
    const isBrief = !product && count <= BRIEF_COUNT;
    fusedKernel(context, this.pass).launchWith(groups, args as (Region | Numeric)[], isBrief);
  }
}
