import { typeOfValue } from '../../context/submit/placeholder';
import { realOf, type DType } from '../../dtype';
import { isReadAfterChange } from '../../kernels/formula/identities';
import { plan, type Binding, type FormulaPlan } from '../../kernels/formula/plan';
import * as syntax from '../../kernels/formula/syntax';
import { Trie } from '../../memo';
import { coincide, isPacked, mayOverlap, sizeOf } from '../layout';
import { Execution, type Monitoring, type Temporaries } from './execution';
import { IterationOrder } from './iteration-order';
import {
  isArray,
  isOperator,
  type ArrayOperand,
  type Operand,
  type Operands,
  type RowProduct,
} from './operand';
import { runWithTemplate } from './template-cache';

/** Operands in the order of a formula's `names`. */
export type OperandList = readonly (Operand | undefined)[];

/**
 * Statements over arrays, device scalars, host numbers and operators, which run as few fused kernels. docs/formulas.md
 * defines the language. The caller checks that shapes, dtypes and contexts agree.
 */
export class Formula {
  /** Every name and function that it mentions. The targets come first. */
  readonly names: readonly string[];
  readonly #statements: readonly syntax.Statement[];
  readonly #targets: readonly string[];
  /** Each call of a function or an operator, with the names in its arguments. */
  readonly #calls: readonly { readonly callee: string; readonly names: readonly string[] }[];
  readonly #plans = new Trie<FormulaPlan>();

  constructor(source: string | readonly syntax.Statement[]) {
    this.#statements = typeof source === 'string' ? syntax.parseStatements(source) : source;
    this.#targets = [...new Set(this.#statements.flatMap(({ target }) => target ?? []))];
    const words = this.#statements
      .flatMap(({ value }) => syntax.descendants(value))
      .flatMap((node) => (node.kind !== 'number' && /^\w+$/.test(node.name) ? node : []));
    this.names = [...new Set([...this.#targets, ...words.map(({ name }) => name)])];
    this.#calls = words.flatMap((node) =>
      node.kind === 'call' ? { callee: node.name, names: syntax.namesIn(node) } : [],
    );
  }

  /** Queues it, computing in `dtype`. Operators must have a `fusion`. */
  run(dtype: DType, operands: Operands): void {
    this.runWith(dtype, this.#lookUp(operands));
  }

  /** Like `run`, with `result` given apart. That is quicker than adding it to a copy of the operands. */
  runInto(result: ArrayOperand, dtype: DType, operands: Operands): void {
    const values = this.#lookUp(operands);
    values[this.names.indexOf('result')] = result;
    this.runWith(dtype, values);
  }

  runWith(dtype: DType, values: OperandList): void {
    const parameters: unknown[] = [];
    let product: RowProduct | undefined;
    for (const value of values) {
      if (isArray(value) || !isOperator(value)) {
        parameters.push(value);
        continue;
      }
      const { fusion } = value;
      // A launch template can use the memory of only one product, which is then its owner.
      if (!fusion || (fusion.form === 'rows' && product)) return this.#execute(dtype, values);
      if (fusion.form === 'rows') product = fusion;
      parameters.push(fusion.form === 'diagonal' ? fusion.diagonal : fusion.form);
    }
    parameters.push(this, dtype);
    runWithTemplate(product ?? this, parameters, (given) => {
      const operands = values.map((value, index) => (isOperator(value) ? value : (given[index] as Operand)));
      this.#execute(dtype, operands);
    });
  }

  /** Whether `run` is enough: no operator needs a call, and nothing that it assigns must be kept for later. */
  canRun(values: OperandList): boolean {
    return values.every((value, index) =>
      value === undefined
        ? index >= this.#targets.length || syntax.isLocalName(this.names[index])
        : !isOperator(value) || value.fusion !== undefined,
    );
  }

  /** Plans it for a caller that runs the stages itself, to keep temporaries, watch a stop flag or await operators. */
  prepare(dtype: DType, given: OperandList, temporaries?: Temporaries, monitoring?: Monitoring): Execution {
    const values = given.map((value, index) => this.#withoutArrayRole(value, this.names[index]));
    const copies: ArrayOperand[] = [];
    const aliases = values.map((_, index) => {
      const source = this.#safeSource(index, values);
      if (typeof source !== 'object') return source;
      copies.push((values[index] = source));
      return undefined;
    });

    const order = new IterationOrder(values);
    const gated = monitoring !== undefined;
    const maxParameterBytes = order.context.device.limits.maxParameterSize;
    const lengths = values.map(lengthOf);
    const operands: Record<string, Operand | undefined> = {};
    const bindings = new Map<string, Binding>();
    let entry = this.#plans.at(dtype).at(gated).at(maxParameterBytes);
    this.names.forEach((name, index) => {
      const binding = bindingOf(
        (operands[name] = values[index]),
        lengths.indexOf(lengths[index]),
        dtype,
        order,
      );
      bindings.set(name, binding);
      entry = keyedBy(entry.at(aliases[index]), binding);
    });
    entry.value ??= plan(this.#renamed(aliases), { dtype, bindings, gated, maxParameterBytes });
    return new Execution(entry.value, operands, order, copies, temporaries, monitoring);
  }

  #execute(dtype: DType, values: OperandList): void {
    using execution = this.prepare(dtype, values);
    for (const stage of execution.stages) execution.run(stage);
  }

  #lookUp(operands: Operands): (Operand | undefined)[] {
    return this.names.map((name) => operands[name]);
  }

  /** A dense matrix is both an array and an operator. Where the formula calls it, this leaves only the operator. */
  #withoutArrayRole(value: Operand | undefined, name: string): Operand | undefined {
    const isCalled = isArray(value) && isOperator(value) && this.#calls.some(({ callee }) => callee === name);
    return isCalled ? { shape: value.shape, apply: value.apply.bind(value) } : value;
  }

  /**
   * What to read instead of an input that a kernel could not safely read as it is: the name of the output that it
   * coincides with, or else a copy. Either way it reads as it was at the call.
   */
  #safeSource(index: number, values: OperandList): string | ArrayOperand | undefined {
    const [name, input] = [this.names[index], values[index]];
    if (index < this.#targets.length || !isArray(input)) return undefined;
    const isOperatorInput = this.#calls.some(
      ({ callee, names }) => names.includes(name) && isOperator(values[this.names.indexOf(callee)]),
    );
    for (let at = 0; at < this.#targets.length; at++) {
      const target = this.#targets[at];
      const output = values[at];
      if (!isArray(output) || !mayOverlap(output, input)) continue;
      const isStale = isReadAfterChange(this.#statements, name, target);
      return !isOperatorInput && !isStale && coincide(output, input) ? target : input.clone();
    }
    return isOperatorInput && !isPacked(input) ? input.clone() : undefined;
  }

  #renamed(aliases: readonly (string | undefined)[]): syntax.Statement[] {
    const rename = (name: string): syntax.Node => syntax.named(aliases[this.names.indexOf(name)] ?? name);
    return this.#statements.map(({ target, value }) => ({ target, value: syntax.substitute(value, rename) }));
  }
}

/** The elements of an array, or the rows of an operator. */
const lengthOf = (operand: Operand | undefined): number | undefined =>
  isArray(operand) ? sizeOf(operand.shape) : isOperator(operand) ? operand.shape[0] : undefined;

/** Plans outlive their operands, so a binding must not refer to any memory. */
function bindingOf(
  operand: Operand | undefined,
  length: number,
  dtype: DType,
  order: IterationOrder,
): Binding {
  if (operand === undefined) return { length };
  if (isArray(operand)) return { length, symbol: order.symbolOf(operand) };
  if (!isOperator(operand))
    return {
      length,
      symbol: { role: 'value', dtype: typeOfValue(operand) === 'object' ? dtype : realOf(dtype) },
    };
  const { fusion } = operand;
  if (!fusion) return { length, operator: { form: 'call', hasDot: operand.applyDot !== undefined } };
  if (fusion.form === 'rows') return { length, operator: { form: 'rows', traversal: fusion.traversal } };
  const symbol = fusion.form === 'diagonal' ? order.symbolOf(fusion.diagonal) : undefined;
  return { length, symbol, operator: { form: fusion.form } };
}

function keyedBy(key: Trie<FormulaPlan>, { length, symbol, operator }: Binding): Trie<FormulaPlan> {
  key = key.at(length).at(symbol?.role).at(symbol?.dtype).at(operator?.form);
  if (symbol?.role === 'array') return key.at(symbol.layout).at(symbol.conjugated);
  return operator?.form === 'rows'
    ? key.at(operator.traversal.key)
    : key.at(operator?.form === 'call' && operator.hasDot);
}
