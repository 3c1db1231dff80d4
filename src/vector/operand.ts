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
