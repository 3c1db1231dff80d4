// What formulas need to know of arrays and operators, which are themselves built on formulas.
import type { Shape } from '../../arguments';
import type { Context } from '../../context/context';
import type { Region } from '../../context/memory/storage';
import type { HostValue } from '../../context/submit/placeholder';
import type { DType, FloatDType } from '../../dtype';
import type { Traversal } from '../../kernels/formula/pass';
import type { Arguments } from '../../kernels/kernel';
import type { Resources } from '../../resources';
import type { Strided } from '../layout';

/** A `DenseArray`. */
export interface ArrayOperand extends Strided, Disposable {
  readonly context: Context;
  clone(): ArrayOperand;
  blank(dtype: DType, context: Context, shape: readonly number[]): ArrayOperand;
}

/** A `LinearOperator`. */
export interface OperatorOperand {
  readonly shape: Shape;
  apply(x: ArrayOperand, y: ArrayOperand): unknown;
  applyDot?(x: ArrayOperand, y: ArrayOperand, dot: ArrayOperand): unknown;
  readonly fusion?: Fusion;
}

/** The forms in which a formula can apply an operator inside its own kernels. */
export type Fusion =
  { readonly form: 'identity' } | { readonly form: 'diagonal'; readonly diagonal: ArrayOperand } | RowProduct;

/** A product that a kernel computes row by row. */
export interface RowProduct {
  readonly form: 'rows';
  readonly traversal: Traversal;
  readonly groups: number;
  /** The groups for a kernel without reductions, in which more groups cost nothing. */
  readonly plainGroups?: number;
  /** How many groups a plain sweep of equal duration would have, if that is more than `groups`. */
  readonly load?: number;
  /** What it reads of the matrix, if that is far less than compressed rows would take. */
  readonly bytes?: number;
  /** The arguments for the traversal's parameters. */
  readonly args: Arguments;
  /** Work that must come before each product. */
  prepare?(x: Region): void;
  /** The same product in single precision, if that is cheaper than packing anew. What it copies goes to `owner`. */
  rounded?(dtype: FloatDType, owner: Resources): RowProduct;
}

/** What a name in a formula can stand for. */
export type Operand = ArrayOperand | OperatorOperand | HostValue;
export type Operands = Readonly<Record<string, Operand | undefined>>;

const isObject = (value: unknown): value is object => typeof value === 'object' && value !== null;

// Every operation asks this several times, and `in` is slow where it meets many kinds of object.
export const isArray = (operand: unknown): operand is ArrayOperand =>
  isObject(operand) && (operand as Partial<ArrayOperand>).strides !== undefined;
export const isOperator = (operand: unknown): operand is OperatorOperand =>
  isObject(operand) && 'apply' in operand;
