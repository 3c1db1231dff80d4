// Functions that are defined by other functions.
import { dtypes, isDouble, type DType } from '../../dtype';
import { call, parseExpression, print, substitute, type Node } from './syntax';

/**
 * Blue's norm (ACM TOMS 4, 1978): huge and tiny entries are summed apart, scaled by powers of two, so that one pass
 * neither overflows nor underflows.
 */
function safeNorm(huge: number, shrink: number, grow: number): Node {
  const part = (condition: string, scale: number): string =>
    `sqrt(sum(abs2((${condition}) * ${scale}))) / ${scale}`;
  const large = part(`peak(x) > ${huge} ? x : 0`, shrink);
  const ordinary = part(`peak(x) > ${huge} || peak(x) < ${1 / huge} ? 0 : x`, 1);
  const small = part(`peak(x) < ${1 / huge} ? x : 0`, grow);
  return parseExpression(`hypot(hypot(${large}, ${ordinary}), ${small})`);
}

const singleNorm = safeNorm(2 ** 40, 2 ** -90, 2 ** 86);
const doubleNorm = safeNorm(2 ** 400, 2 ** -600, 2 ** 600);

/** `predicted(x, y)`: a norm whose square has fallen from x by y. What cancels down to rounding errors counts as 0. */
const predictedNorm = (dtype: DType): Node =>
  parseExpression(`sqrt(maximum(0, real(${1 - 8 * dtypes[dtype].epsilon} * x - y)))`);

/** Rewrites `dot(x, y)`, which conjugates x, and `norm(x)` into sums, and `x ** 2` into a product. */
export function expand(node: Node, dtype: DType): Node {
  if (node.kind !== 'call') return node;
  const args = node.args.map((arg) => expand(arg, dtype));
  const [x, y] = args;
  if (node.name === 'norm') return substitute(isDouble(dtype) ? doubleNorm : singleNorm, () => x);
  if (node.name === 'predicted') return substitute(predictedNorm(dtype), (name) => (name === 'x' ? x : y));
  if (node.name === 'pow' && y.kind === 'number' && y.value === 2) return call('square', x);
  if (node.name === 'dot')
    return call('sum', print(x) === print(y) ? call('abs2', x) : call('*', call('conj', x), y));
  return { ...node, args };
}
