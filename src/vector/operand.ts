import type { Numeric } from '../dtype';
import type { DenseArray } from './array';
import type { LinearOperator } from './operator';

/** What a name in a formula can stand for. */
export type Operand = DenseArray | LinearOperator | Numeric;
export type Operands = Readonly<Record<string, Operand | undefined>>;

const has = (value: unknown, member: string): boolean =>
  typeof value === 'object' && value !== null && member in value;

export const isArray = (operand: unknown): operand is DenseArray => has(operand, 'storage');
export const isOperator = (operand: unknown): operand is LinearOperator => has(operand, 'apply');

/** A dense matrix is both an array and an operator. Where a formula calls it, this leaves only the operator. */
export function withOperators(operands: Operands, callees: readonly string[]): Operands {
  for (const name of callees) {
    const matrix = operands[name];
    if (!isArray(matrix) || !isOperator(matrix)) continue;
    const { shape, dtype }: LinearOperator = matrix;
    operands = { ...operands, [name]: { shape, dtype, apply: matrix.apply.bind(matrix) } };
  }
  return operands;
}
