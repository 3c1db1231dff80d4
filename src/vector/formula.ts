import { memo } from '../memo';
import { realOf, type DType } from '../dtype';
import type { SymbolType } from '../kernels/formula/pass';
import { plan, type OperatorForm, type Plan } from '../kernels/formula/plan';
import {
  descendants,
  named,
  namesIn,
  parseStatements,
  substitute,
  type Statement,
} from '../kernels/formula/syntax';
import type { DenseArray } from './array';
import { Execution, type Monitoring, type Temporaries } from './execution';
import { coincide, isPacked, mayOverlap } from './layout';
import { isArray, isOperator, withOperators, type Operand, type Operands } from './operand';
import { Walk } from './walk';

/**
 * Statements over arrays, device scalars, host numbers and operators, which run as few fused kernels:
 *
 *     r = b - A(x)
 *     length = norm(r)
 *
 * Beside the functions of kernels/formula/functions.ts there are `sum`, `min`, `max`, `dot` and `norm`. A name that is
 * assigned but not given is a temporary, which stays in registers if it starts with `_` and one kernel holds all its uses.
 * Arrays have one shape, the inputs of operators aside; the caller checks that.
 * Outputs may alias or overlap inputs.
 */
export class Formula {
  readonly #statements: readonly Statement[];
  readonly #names: readonly string[];
  readonly #targets: readonly string[];
  readonly #callees: readonly string[];
  readonly #plans = new Map<string, Plan>();

  constructor(source: string | readonly Statement[]) {
    this.#statements = typeof source === 'string' ? parseStatements(source) : source;
    this.#targets = [...new Set(this.#statements.flatMap(({ target }) => target ?? []))];
    const mentioned = this.#statements.flatMap(({ value }) => descendants(value));
    const words = mentioned.flatMap((node) =>
      node.kind !== 'number' && /^\w+$/.test(node.name) ? [node.name] : [],
    );
    this.#callees = words.filter((word) =>
      mentioned.some((node) => node.kind === 'call' && node.name === word),
    );
    this.#names = [...new Set([...this.#targets, ...words])];
  }

  /** Queues it, computing in `dtype`. Operators must have a `fusion`. */
  run(dtype: DType, operands: Operands): void {
    const execution = this.prepare(dtype, operands);
    try {
      for (const stage of execution.stages) execution.run(stage);
    } finally {
      execution.dispose();
    }
  }

  /** For callers that keep the temporaries, watch a stop flag or await operators. */
  prepare(dtype: DType, given: Operands, temporaries?: Temporaries, monitoring?: Monitoring): Execution {
    const { operands, aliases, copies } = this.#separate(withOperators(given, this.#callees));
    const walk = new Walk(this.#names, operands);
    let key = monitoring ? `gated ${dtype}` : dtype;
    for (const name of this.#names) {
      const operand = operands[name];
      if (operand !== undefined) key += ` ${name}:${aliases?.get(name) ?? signatureOf(operand, walk)}`;
    }
    const planned = memo(this.#plans, key, () =>
      this.#plan(dtype, operands, aliases, walk, monitoring !== undefined),
    );
    return new Execution(planned, operands, walk, copies, temporaries, monitoring);
  }

  /** Gives one name to arrays that coincide, and copies inputs that a kernel could not safely read in place. */
  #separate(given: Operands): { operands: Operands; aliases?: Map<string, string>; copies: DenseArray[] } {
    let operands = given;
    let aliases: Map<string, string> | undefined;
    const copies: DenseArray[] = [];
    for (const name of this.#names) {
      const array = given[name];
      if (!isArray(array) || this.#targets.includes(name)) continue;
      const clash = this.#targets.find(
        (target) => isArray(given[target]) && mayOverlap(given[target], array),
      );
      if (clash === undefined && isPacked(array)) continue;
      const isGathered = this.#isOperatorInput(name, given);
      if (clash !== undefined && !isGathered && coincide(given[clash] as DenseArray, array)) {
        (aliases ??= new Map()).set(name, clash);
      } else if (clash !== undefined || isGathered) {
        copies.push(array.clone());
        operands = { ...operands, [name]: copies.at(-1) };
      }
    }
    return { operands, aliases, copies };
  }

  #isOperatorInput(name: string, operands: Operands): boolean {
    const nodes = this.#statements.flatMap(({ value }) => descendants(value));
    return nodes.some(
      (node) => node.kind === 'call' && isOperator(operands[node.name]) && namesIn(node).includes(name),
    );
  }

  #plan(
    dtype: DType,
    operands: Operands,
    aliases: Map<string, string> | undefined,
    walk: Walk,
    gated: boolean,
  ): Plan {
    const symbols = new Map<string, SymbolType>();
    const operators = new Map<string, OperatorForm>();
    for (const name of this.#names) {
      const operand = operands[name];
      if (operand === undefined) continue;
      if (isArray(operand)) {
        symbols.set(name, walk.symbolOf(operand));
      } else if (!isOperator(operand)) {
        symbols.set(name, { role: 'value', dtype: typeof operand === 'object' ? dtype : realOf(dtype) });
      } else if (operand.fusion?.form === 'diagonal') {
        symbols.set(name, walk.symbolOf(operand.fusion.diagonal));
        operators.set(name, { form: 'diagonal' });
      } else {
        const { fusion } = operand;
        // Plans outlive their operands, so they must not hold on to a product's arguments.
        const form = fusion?.form === 'rows' ? { form: fusion.form, traversal: fusion.traversal } : fusion;
        operators.set(name, form ?? { form: 'call', hasDot: operand.applyDot !== undefined });
      }
    }
    const statements = this.#statements.map(({ target, value }) => ({
      target,
      value: substitute(value, (name) => named(aliases?.get(name) ?? name)),
    }));
    return plan(statements, { dtype, symbols, operators, gated });
  }
}

/** All that a plan depends on. */
function signatureOf(operand: Operand, walk: Walk): string {
  if (isArray(operand)) return operand.dtype + walk.layoutOf(operand) + (operand.conjugated ? '*' : '');
  if (!isOperator(operand)) return typeof operand === 'object' ? 'complex' : 'real';
  const { fusion } = operand;
  if (!fusion) return operand.applyDot ? 'call+dot' : 'call';
  if (fusion.form === 'rows') return fusion.traversal.key;
  return fusion.form === 'diagonal' ? `diagonal ${signatureOf(fusion.diagonal, walk)}` : fusion.form;
}
