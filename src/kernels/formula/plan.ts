// Splits a formula into as few kernels as its dependencies allow.
//
// A reduction leaves one partial result for each work-group. Every group of the first kernel that needs the total
// adds those up itself, so a reduction ends a kernel but costs no launch of its own.
import type { DType } from '../../dtype';
import type { Reducer } from '../reduce';
import { Circuit } from './circuit';
import { Expressions, kindOf } from './expression';
import { expand } from './macros';
import { Pass, type Assignment, type Reduction, type Symbols, type SymbolType, type Traversal } from './pass';
import { call, named, namesIn, print, substitute, type Node, type Statement } from './syntax';

/** How a linear operator in a formula is applied. */
export type OperatorForm =
  | { readonly form: 'identity' }
  /** The operator's name is also that of the array on its diagonal. */
  | { readonly form: 'diagonal' }
  /** Row by row inside a kernel, which goes on with the statements that follow. */
  | { readonly form: 'rows'; readonly traversal: Traversal }
  /** By a call. With `hasDot`, that call can also give dot(x, Ax). */
  | { readonly form: 'call'; readonly hasDot: boolean };

/** The application of an operator that is opaque to the planner. */
export interface Call {
  readonly callee: string;
  readonly input: string;
  readonly target: string;
  /** The scalar that receives dot(argument, target). */
  dot?: string;
}

export interface Environment {
  /** The dtype to compute in. */
  readonly dtype: DType;
  readonly symbols: Symbols;
  readonly operators?: ReadonlyMap<string, OperatorForm>;
  /** Whether kernels obey a solve's stop flag. */
  readonly gated?: boolean;
}

export interface Plan {
  readonly stages: readonly (Pass | Call)[];
  /** All stages in one kernel for one work-group, if they can be. That suits short arrays. */
  readonly joined?: Pass;
  /** The same for the stages of an iteration. */
  readonly circuit?: Circuit;
  /** Also holds the temporaries: names that were assigned without being given. */
  readonly symbols: Symbols;
}

const isReducer = (name: string): name is Reducer => name === 'sum' || name === 'min' || name === 'max';

export function plan(statements: readonly Statement[], environment: Environment): Plan {
  const planner = new Planner(environment);
  for (const statement of withoutIdentities(statements, environment)) planner.add(statement);
  return planner.finish();
}

/** `y = I(x)` makes a temporary y another name for x, so a formula must be done with y before it changes x. */
function withoutIdentities(
  statements: readonly Statement[],
  { operators, symbols }: Environment,
): Statement[] {
  const aliases = new Map<string, Node>();
  const isIdentity = (node: Node): boolean =>
    node.kind === 'call' && operators?.get(node.name)?.form === 'identity';
  const resolve = (node: Node): Node => {
    if (node.kind !== 'call') return substitute(node, (name) => aliases.get(name));
    return isIdentity(node) ? resolve(node.args[0]) : { ...node, args: node.args.map(resolve) };
  };
  return statements.flatMap(({ target, value }) => {
    if (!target || symbols.has(target) || !isIdentity(value)) return [{ target, value: resolve(value) }];
    aliases.set(target, resolve(value));
    return [];
  });
}

class Planner {
  readonly #stages: (Pass | Call)[] = [];
  #reductions = 0;
  readonly #symbols: Map<string, SymbolType>;
  /** Scalars whose value is still spread over partial results. */
  readonly #pending = new Map<string, Reduction>();
  /** The names that were made up for parts of expressions. */
  readonly #anonymous: string[] = [];
  /** Scalars that depend only on totals. They wait until they are needed, so that more reductions can share a pass. */
  readonly #postponed: Assignment[] = [];
  #pass: Pass;

  constructor(private readonly environment: Environment) {
    this.#symbols = new Map(environment.symbols);
    this.#pass = this.#newPass();
  }

  add({ target, value }: Statement): void {
    const names = [target, ...namesIn(value)];
    if (this.#postponed.some((waiting) => names.includes(waiting.target))) this.#resume();
    const operator = value.kind === 'call' ? this.environment.operators?.get(value.name) : undefined;
    if (target && value.kind === 'call' && operator)
      return this.#apply(operator, value.name, value.args[0], target);
    const expanded = expand(value, this.environment.dtype);
    if (target && expanded.kind === 'call' && isReducer(expanded.name)) {
      if (!this.#symbols.has(target)) this.#declare(target, 'scalar');
      if (this.#symbols.get(target)?.role === 'scalar')
        return this.#reduce(target, expanded.name, expanded.args[0]);
    }
    const simple = this.#hoist(expanded);
    const isOfTotals = namesIn(simple).every(
      (name) => this.#anonymous.includes(name) && this.#pending.has(name),
    );
    if (target && isOfTotals && this.#symbols.get(target)?.role === 'scalar')
      return void this.#postponed.push({ target, value: simple });
    if (target) return this.#assign(target, simple);
    if (simple.kind !== 'call' || simple.name !== 'report') throw new Error(`${print(value)} has no effect`);
    this.#enter(simple, this.#pass.report === undefined).report = simple.args;
  }

  finish(): Plan {
    this.#resume();
    this.#settle([...this.#pending.keys()]);
    this.#cut();
    const locals = [...this.#symbols.keys()].filter((name) => name.startsWith('_'));
    for (const name of [...this.#anonymous, ...locals]) {
      const users = this.#stages.filter((stage) =>
        stage instanceof Pass ? stage.mentions(name) : [stage.input, stage.target, stage.dot].includes(name),
      );
      if (users.length === 1 && users[0] instanceof Pass) users[0].unstored.add(name);
    }
    const [stages, symbols] = [this.#stages, this.#symbols];
    return { stages, joined: this.#joined(), circuit: Circuit.of(stages, symbols), symbols };
  }

  /** Joins a sweep over the elements to a pass that only finishes its reductions. */
  #joined(): Pass | undefined {
    const [sweep, end] = this.#stages;
    if (this.#stages.length !== 2 || !(sweep instanceof Pass) || !(end instanceof Pass)) return undefined;
    if (sweep.gated || sweep.product || sweep.scalars.length > 0 || sweep.reductions.length === 0)
      return undefined;
    if (end.hasElements || end.isSolitary || end.targets.some((name) => sweep.mentions(name)))
      return undefined;
    const pass = this.#newPass();
    pass.finishesItself = true;
    pass.elements.push(...sweep.elements);
    pass.totals.push(...end.totals);
    pass.scalars.push(...end.scalars);
    for (const name of [...sweep.unstored, ...end.unstored]) pass.unstored.add(name);
    return pass;
  }

  #resume(): void {
    for (const { target, value } of this.#postponed.splice(0)) this.#assign(target, value);
  }

  #apply(operator: OperatorForm, callee: string, argument: Node, target: string): void {
    const input = argument.kind === 'name' ? argument.name : this.#named(argument);
    if (!this.#symbols.has(target)) this.#declare(target, 'array');
    if (operator.form === 'diagonal') {
      return this.#assign(target, call('*', named(callee), named(input)));
    }
    if (operator.form === 'rows') {
      if (this.#pass.hasElements) this.#cut();
      this.#pass.product = { operator: callee, input, target, traversal: operator.traversal };
      return;
    }
    this.#cut();
    this.#stages.push({ callee, input, target });
  }

  #assign(target: string, value: Node): void {
    const readsArray = namesIn(value).some((name) => this.#symbols.get(name)?.role === 'array');
    if (!this.#symbols.has(target)) this.#declare(target, readsArray ? 'array' : 'scalar');
    if (this.#symbols.get(target)?.role === 'array') {
      this.#enter(value, this.#pass.product?.input !== target && !this.#pass.isSolitary).elements.push({
        target,
        value,
      });
      return;
    }
    // One work-item stores a scalar while other groups may still read it, so such a pass must be a single group.
    const isUpdate = namesIn(value).includes(target);
    const pass = this.#enter(value, !this.#pass.mentions(target) && !(isUpdate && this.#pass.hasElements));
    pass.scalars.push({ target, value });
    pass.isSolitary ||= isUpdate;
    this.#pending.delete(target);
  }

  #reduce(target: string, reducer: Reducer, operand: Node): void {
    const value = this.#hoist(operand);
    if (reducer === 'sum' && this.#joinsCall(target, value)) return;
    const pass = this.#enter(value, !this.#pass.isSolitary);
    let reduction = pass.sameReduction(reducer, value);
    if (!reduction) {
      reduction = { id: this.#reductions++, reducer, value, dtype: this.#dtypeOf(value), pass };
      pass.elements.push(reduction);
    }
    this.#pending.set(target, reduction);
  }

  /** Hands dot(x, Ax) to the operator that has just been called, if it offers that. */
  #joinsCall(target: string, value: Node): boolean {
    const last = this.#stages.at(-1);
    if (!last || last instanceof Pass || last.dot || !this.#pass.isEmpty) return false;
    const operator = this.environment.operators?.get(last.callee);
    const product = call('*', call('conj', named(last.input)), named(last.target));
    if (operator?.form !== 'call' || !operator.hasDot || print(value) !== print(product)) return false;
    last.dot = target;
    this.#pending.delete(target);
    return true;
  }

  /** Gives each reduction and each product inside an expression a name of its own. */
  #hoist(node: Node): Node {
    if (node.kind !== 'call') return node;
    if (this.environment.operators?.has(node.name)) return named(this.#named(node));
    if (!isReducer(node.name)) return { ...node, args: node.args.map((arg) => this.#hoist(arg)) };
    const value = this.#hoist(node.args[0]);
    const dtype = this.#dtypeOf(value);
    const total = this.#newName(dtype);
    this.#declare(total, 'scalar', dtype);
    this.#reduce(total, node.name, value);
    return named(total);
  }

  /** The pass that can compute `value`: the open one if `mayJoin` and it needs no total from that pass. */
  #enter(value: Node, mayJoin: boolean): Pass {
    if (!mayJoin) this.#cut();
    this.#settle(namesIn(value));
    return this.#pass;
  }

  #settle(names: readonly string[]): void {
    if (names.some((name) => this.#pending.get(name)?.pass === this.#pass)) this.#cut();
    for (const target of names) {
      const reduction = this.#pending.get(target);
      if (reduction) this.#pass.totals.push({ target, reduction });
      this.#pending.delete(target);
    }
  }

  #cut(): void {
    if (this.#pass.isEmpty) return;
    this.#stages.push(this.#pass);
    this.#pass = this.#newPass();
  }

  /** Assigns an array-valued expression to a name of its own. */
  #named(value: Node): string {
    const target = this.#newName('array');
    this.add({ target, value });
    return target;
  }

  #newName(prefix: string): string {
    const name = `${prefix}_part${this.#anonymous.length}`;
    this.#anonymous.push(name);
    return name;
  }

  #newPass(): Pass {
    return new Pass(this.environment.dtype, this.#symbols, this.environment.gated ?? false);
  }

  #declare(name: string, role: 'array' | 'scalar', dtype = this.environment.dtype): void {
    this.#symbols.set(name, role === 'array' ? { role, dtype, layout: 'dense' } : { role, dtype });
  }

  #dtypeOf(value: Node): DType {
    const expressions = new Expressions(this.environment.dtype);
    const { kind } = expressions.write(value, (name) => ({
      code: name,
      kind: kindOf(this.#pass.symbol(name).dtype),
    }));
    return expressions.dtypeOf(kind);
  }
}
