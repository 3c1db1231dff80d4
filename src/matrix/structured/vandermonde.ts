import { checkExtent, checkOptions } from '../../arguments';
import { groupsForChains } from '../../context/profile';
import { checkFloatDType, type DType, type FloatDType } from '../../dtype';
import { hornerKernel } from '../../kernels/horner';
import { Resources } from '../../resources';
import { Formula } from '../../vector/formula';
import type { HostData } from '../../vector/host';
import { vectorOperand } from '../../vector/pair';
import type { FactoryOptions } from '../../vector/placement';
import type { Vector } from '../../vector/vector';
import { StructuredOperator, type Structure } from './operator';

const nextMoment = new Formula(`
  moment = sum(terms)
  terms = terms * conj(nodes)`);

/** The width of a Vandermonde matrix, and where host data goes. */
export interface VandermondeOptions<D extends DType = DType> extends FactoryOptions<D> {
  /** By default, as many as there are nodes. */
  columns?: number;
}

/** The matrix whose row i is 1, xᵢ, xᵢ², …: it maps a polynomial's coefficients to its values at the nodes. */
export function vandermonde<D extends DType = DType>(
  nodes: Vector<D> | HostData,
  options: VandermondeOptions<D> = {},
): StructuredOperator<D> {
  const { columns, ...placement } = checkOptions(options, ['columns', 'dtype', 'context']);
  using memory = new Resources();
  using inputs = new Resources();
  const points = memory.own(vectorOperand(nodes, inputs, placement).clone());
  const { length, context } = points;
  const structure: Structure = {
    shape: [length, checkExtent(columns ?? length, 'columns')],
    dtype: checkFloatDType(points.dtype, 'A structured operator'),
    context,
    hermitian: false,
    multiply: (x, y, isAdjoint) => (isAdjoint ? takeMoments : evaluate)(points, x, y),
  };
  return new StructuredOperator(structure, memory);
}

function evaluate(nodes: Vector, x: Vector, y: Vector): void {
  const { context, dtype, length: count } = nodes;
  using coefficients = x.clone();
  using values = y.blank();
  const groups = groupsForChains(context.profile, count);
  hornerKernel(context, dtype as FloatDType).launch(groups, {
    count,
    terms: x.length,
    nodes,
    coefficients,
    values,
  });
  y.copyFrom(values);
}

/** One sweep over the nodes for each column, which suits the tall matrices of polynomial fits. */
function takeMoments(nodes: Vector, x: Vector, y: Vector): void {
  using terms = x.clone();
  using moments = y.blank();
  for (let power = 0; power < y.length; power++) {
    using moment = moments.cells(power, [], []);
    nextMoment.run(nodes.dtype, { moment, terms, nodes });
  }
  y.copyFrom(moments);
}
