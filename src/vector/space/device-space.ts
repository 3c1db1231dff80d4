import { types } from 'node:util';
import type { Context } from '../../context/context';
import type { Recording } from '../../context/submit/recording';
import { realOf, type FloatDType } from '../../dtype';
import { ArgumentError } from '../../errors';
import type { SymbolType } from '../../kernels/formula/pass';
import { isLocalName } from '../../kernels/formula/syntax';
import { memo } from '../../memo';
import { Resources } from '../../resources';
import { wait, type Task } from '../../task';
import type { DenseArray } from '../array';
import { DeviceBasis } from './device-basis';
import type { Execution, Monitoring, Temporaries } from '../formula/execution';
import { Formula, type OperandList } from '../formula';
import { Monitor } from './monitor';
import type { Operand, Operands } from '../formula/operand';
import type { Fusion, LinearOperator } from '../operator';
import { Scalar } from '../scalar';
import type { Basis, VectorSpace } from '.';
import { randomize } from '../random';
import { Vector } from '../vector';

const NO_OPERANDS: Operands = {};

interface Results {
  readonly values: Vector;
  readonly targets: Operands;
}

/** The vector space of a solve on one device. */
export class DeviceSpace extends Resources implements VectorSpace {
  #monitor: Monitor | undefined;
  readonly #defined: Record<string, Operand | undefined> = {};
  readonly #workspace = new Map<string, DenseArray>();
  readonly #results = new Map<string, Results>();
  readonly #temporaries: Temporaries = (name, symbol, length) =>
    isLocalName(name) ? this.#memory(name, symbol, length) : this.#temporary(name, symbol, length);

  constructor(
    readonly dimension: number,
    readonly dtype: FloatDType,
    readonly context: Context,
    readonly equations = dimension,
  ) {
    super();
  }

  get monitor(): Monitor {
    return (this.#monitor ??= this.own(new Monitor(this.dtype, this.context)));
  }

  define(operands: Operands): void {
    Object.assign(this.#defined, operands);
  }

  fusionOf(name: string): Fusion['form'] | undefined {
    return (this.#defined[name] as LinearOperator).fusion?.form;
  }

  vector(name: string, side: 'columns' | 'rows' = 'columns'): Vector {
    const length = side === 'rows' ? this.equations : this.dimension;
    const symbol = { role: 'array', dtype: this.dtype, layout: 'dense' } as const;
    return (this.#defined[name] ?? this.#temporary(name, symbol, length)) as Vector;
  }

  scalar(name: string): Scalar {
    return this.#temporary(name, { role: 'scalar', dtype: realOf(this.dtype) }, 1) as Scalar;
  }

  short(length: number, dtype = this.dtype): Vector {
    return this.own(Vector.allocate(length, dtype, this.context));
  }

  randomize(name: string, seed: number): void {
    randomize(this.vector(name), seed, { isCentred: true });
  }

  basis(capacity: number): Basis {
    return this.own(new DeviceBasis(this, capacity));
  }

  sibling(dtype: FloatDType): DeviceSpace {
    return new DeviceSpace(this.dimension, dtype, this.context, this.equations);
  }

  run(formula: Formula, operands?: Operands): Task<void> {
    return this.#execute(formula, this.#lookUp(formula, operands));
  }

  iterate(formula: Formula, operands?: Operands): Task<void> {
    return this.#execute(formula, this.#lookUp(formula, operands), this.monitor.args);
  }

  *replay(recording: Recording, times: number): Task<void> {
    recording.replay(times);
  }

  *measure(formula: Formula, results: readonly string[], operands?: Operands): Task<number[]> {
    const { values, targets } = memo(this.#results, results.join(), () => this.#resultsFor(results));
    yield* this.#execute(formula, this.#lookUp(formula, operands, targets), undefined, true);
    return Array.from((yield* values.reading()) as Float64Array);
  }

  /** Plans a formula in this workspace, for the caller to run stage by stage. */
  prepare(formula: Formula, operands: Operands | undefined, monitoring?: Monitoring): Execution {
    return formula.prepare(this.dtype, this.#lookUp(formula, operands), this.#temporaries, monitoring);
  }

  *#execute(formula: Formula, values: OperandList, monitoring?: Monitoring, isStrict = false): Task<void> {
    const queue = (run: () => unknown): unknown => (isStrict ? this.context.withoutBuildOptions(run) : run());
    if (!monitoring && formula.canRun(values)) return void queue(() => formula.runWith(this.dtype, values));
    using execution = formula.prepare(this.dtype, values, this.#temporaries, monitoring);
    for (const stage of execution.stages) yield* awaiting(queue(() => execution.run(stage)));
  }

  #lookUp({ names }: Formula, operands = NO_OPERANDS, results = NO_OPERANDS): OperandList {
    return names.map((name) => results[name] ?? (name in operands ? operands : this.#defined)[name]);
  }

  /** Scalars side by side, so that one read fetches them all. */
  #resultsFor(names: readonly string[]): Results {
    const values = this.short(names.length, realOf(this.dtype));
    const targets = names.map(
      (name, index) => [name, this.own(new Scalar(values.viewing(index, [], [])))] as const,
    );
    return { values, targets: Object.fromEntries(targets) };
  }

  #temporary(name: string, symbol: SymbolType, length: number): DenseArray {
    return (this.#defined[name] = this.#memory(name, symbol, length));
  }

  /** Formulas may use one local name for arrays of different lengths, so the length is part of the key. */
  #memory(name: string, { role, dtype }: SymbolType, length: number): DenseArray {
    return memo(this.#workspace, role === 'array' ? `${name} ${length} ${dtype}` : name, () =>
      this.own(
        role === 'array' ? Vector.allocate(length, dtype, this.context) : this.monitor.newScalar(dtype),
      ),
    );
  }
}

/** Waits for what an operator's `apply` has returned, if that is a promise, or the task of a nested solver. */
export function* awaiting(result: unknown): Task<void> {
  if (types.isPromise(result)) yield* wait({ sync: () => refuseToBlock(result), async: () => result });
  else if (types.isGeneratorObject(result)) yield* result as Task<unknown>;
}

function refuseToBlock(abandoned: Promise<unknown>): never {
  abandoned.catch(() => undefined);
  throw new ArgumentError(
    "An operator's apply returned a promise, which a Sync call cannot wait for. Use the async form.",
  );
}
