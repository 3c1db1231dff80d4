// Most small operations are one kernel over plain vectors and numbers. For those, planning and looking for overlaps
// would take longer than the driver's own enqueue, so a formula remembers the launch that it last arrived at.
import { plainGroupsFor } from '../context/profile';
import type { Region } from '../context/storage';
import type { DType, Numeric } from '../dtype';
import { fusedKernel } from '../kernels/formula/fused';
import { Pass } from '../kernels/formula/pass';
import type { Plan } from '../kernels/formula/plan';
import type { DenseArray } from './array';
import { isArray, type Operand } from './operand';

/** A formula's operands, by the position of their names. The only output comes first. */
type Values = readonly (Operand | undefined)[];

const [ABSENT, NUMBER, SCALAR, VECTOR, OUTPUT, ROLES] = [0, 1, 2, 3, 4, 5];
/** So many digits of base `ROLES` fit in a small integer. */
const MAX_VALUES = 12;
/** Up to here, a launch takes the host longer than the device. */
const BRIEF_COUNT = 8192;

function roleOf(value: Operand | undefined, dtype: DType, output: DenseArray): number | undefined {
  if (typeof value !== 'object') return value === undefined ? ABSENT : NUMBER;
  if (!isArray(value) || value.dtype !== dtype || value.conjugated) return undefined;
  if (value !== output && value.storage === output.storage) return undefined;
  const { strides } = value;
  if (strides.length === 0) return SCALAR;
  if (strides.length > 1 || strides[0] !== 1) return undefined;
  return value === output ? OUTPUT : VECTOR;
}

/** Equal for operands that get the same plan in this dtype. Undefined unless all are plain. */
export function shortcutKey(dtype: DType, values: Values): number | undefined {
  const output = values[0];
  if (!isArray(output) || !(output.shape[0] > 0) || values.length > MAX_VALUES) return undefined;
  let key = 0;
  for (let index = 0; index < values.length; index++) {
    const role = roleOf(values[index], dtype, output);
    if (role === undefined) return undefined;
    key = key * ROLES + role;
  }
  return key;
}

/** The one launch of a plan. */
export class Shortcut {
  private constructor(
    private readonly pass: Pass,
    /** For each parameter, the position of its operand, or -1 for the element count. */
    private readonly positions: readonly number[],
  ) {}

  /** Null if the plan has more stages, or needs temporaries. */
  static of(stages: Plan['stages'], names: readonly string[], values: Values): Shortcut | null {
    const [pass] = stages;
    if (stages.length !== 1 || !(pass instanceof Pass)) return null;
    const parameters = fusedKernel((values[0] as DenseArray).context, pass).names;
    const positions = parameters.map((parameter) => names.findIndex((name) => parameter === `${name}_data`));
    const isGiven = parameters.every(
      (parameter, at) => parameter === 'count' || values[positions[at]] !== undefined,
    );
    return isGiven ? new Shortcut(pass, positions) : null;
  }

  launch(values: Values): void {
    const { context, shape } = values[0] as DenseArray;
    const count = shape[0];
    const args = this.positions.map((position) =>
      position < 0 ? count : (values[position] as Region | Numeric),
    );
    const groups = plainGroupsFor(context.profile, count);
    fusedKernel(context, this.pass).launchWith(groups, args, count <= BRIEF_COUNT);
  }
}
