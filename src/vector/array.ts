import { show } from '../arguments';
import { Copy, Fill } from '../context/submit/command';
import type { Context } from '../context/context';
import { getContext } from '../context/registry';
import type { Storage } from '../context/memory/storage';
import { download, upload } from '../context/memory/transfer';
import { dtypeMismatch, dtypes, hostArray, isComplex, partsOf, realOf } from '../dtype';
import type { DType, HostArrays, Numeric, ValueOf } from '../dtype';
import { ArgumentError, DisposedError, DTypeError, ShapeError, UnsupportedError } from '../errors';
import { runSync, type Task } from '../task';
import { display } from './display';
import { elementwise } from './elementwise';
import { Formula } from './formula';
import { checkValue, dtypeOfHostData, isHostData, toHostArray, valueAt, type HostData } from './host';
import {
  broadcast,
  frozen,
  isByColumn,
  isContiguous,
  isPacked,
  mayOverlap,
  outranks,
  sameShape,
  sizeOf,
  transposed,
  viewOf,
  type Strided,
} from './layout';
import { isArray, type Operand, type Operands } from './formula/operand';
import { allocate, mismatch } from './placement';
import type { ParsedExpression } from './formula/parsed-expression';
import { reductions, type ReductionName } from './formula/reductions';

export * from './placement';

/**
 * The other side of an element-wise operation: an array of the same shape, a device scalar, host data or one number.
 * Beside a matrix it may also be one row or column, which is repeated. A vector counts as a row.
 */
export type Elementwise = DenseArray | HostData | Numeric;

const copy = new Formula('y = x');
/** NVIDIA's driver takes longer to queue a copy than a kernel, which matters up to this size. */
const KERNEL_COPY_BYTES = 2 ** 22;

/** What scalars, vectors and dense matrices share: elements on a device, and element-wise work on them. */
export abstract class DenseArray<D extends DType = DType> implements Disposable {
  readonly dtype: D;
  readonly shape: readonly number[];
  /** The context that it was made in, where its operations run. */
  readonly context: Context;
  /** @internal */
  readonly offset: number;
  /** @internal */
  readonly strides: readonly number[];
  /** @internal */
  readonly conjugated: boolean;
  #storage: Storage | undefined;

  /** @internal */
  constructor({ storage, offset, dtype, shape, strides, conjugated = false }: Strided) {
    this.dtype = dtype as D;
    this.shape = frozen(shape);
    this.context = storage.context;
    this.offset = offset;
    this.strides = strides;
    this.conjugated = conjugated;
    this.#storage = storage;
  }

  /** @internal */
  get storage(): Storage {
    if (!this.#storage) throw new DisposedError(this.constructor.name);
    return this.#storage;
  }

  /** The raw `cl_mem`. Work that you queue on the active queue is ordered with Prater's. */
  get handle(): bigint {
    return this.context.runtime.pool.expose(this.wholeStorage);
  }

  /** @internal The storage, for code that takes a buffer with no offset or strides. Other views are refused. */
  get wholeStorage(): Storage {
    if (this.offset !== 0 || !isContiguous(this)) {
      throw new UnsupportedError(
        'This view has gaps or is not the start of a buffer, so it has no handle of its own. Use .clone().',
      );
    }
    return this.storage;
  }

  /** The elements, row by row, as they are at the time of the call. They go into `out` if it is given. */
  async read(out?: HostArrays[D]): Promise<HostArrays[D]> {
    return this.context.runAsync(this.reading(out));
  }

  /** Like `read`, but blocks. */
  readSync(out?: HostArrays[D]): HostArrays[D] {
    return runSync(this.reading(out));
  }

  /** Replaces the elements, row by row. `data` may be changed as soon as this returns. */
  write(data: HostData): this {
    const values = this.#checkLength(toHostArray(data, this.dtype));
    if (isPacked(this)) {
      upload(this.storage, this.#byteOffset, values);
      return this;
    }
    using packed = this.blank();
    return this.copyFrom(packed.write(values));
  }

  /** Overwrites the elements with those of another array, with one value, or with an expression's. */
  assign(source: Elementwise | Expression): this {
    if (source instanceof Expression) source.assignTo(this);
    else if (source instanceof DenseArray) this.copyFrom(this.conformed(source));
    else if (isHostData(source)) this.#assignHostData(toHostArray(source, this.dtype));
    else this.#fill(checkValue(source, this.dtype));
    return this;
  }

  /** A copy with storage of its own. */
  clone(): this {
    return this.blank().filled((result) => result.copyFrom(this));
  }

  /** A copy in another context, made through host memory. */
  to(id: number | Context): this {
    const context = getContext(id);
    if (context === this.context) return this.clone();
    const values = this.readSync();
    return this.blank(this.dtype, context).write(values);
  }

  /** The element-wise sum. */
  add(other: Elementwise): this {
    return this.#combined(elementwise.add, other);
  }

  /** The element-wise difference. */
  sub(other: Elementwise): this {
    return this.#combined(elementwise.sub, other);
  }

  /** The element-wise product. */
  mul(other: Elementwise): this {
    return this.#combined(elementwise.mul, other);
  }

  /** The element-wise quotient. */
  div(other: Elementwise): this {
    return this.#combined(elementwise.div, other);
  }

  /** Each element to a power. */
  pow(exponent: Elementwise): this {
    return exponent === 2 ? this.mapped(elementwise.square) : this.#combined(elementwise.pow, exponent);
  }

  /** A copy with every sign changed. */
  neg(): this {
    return this.mapped(elementwise.neg);
  }

  /** A copy with every element conjugated. */
  conj(): this {
    return this.mapped(elementwise.conj);
  }

  /** The sum of all elements. */
  sum(): ValueOf<D> {
    return this.reduceSync(reductions.sum, { x: this }, this.dtype);
  }

  /** The least element, or NaN if there is one. */
  min(): ValueOf<D> {
    return this.reduceSync(reductions.min, { x: this.checkOrdered('minimum') }, this.dtype);
  }

  /** The greatest element, or NaN if there is one. */
  max(): ValueOf<D> {
    return this.reduceSync(reductions.max, { x: this.checkOrdered('maximum') }, this.dtype);
  }

  /** Gives its memory back, once no view needs it. */
  dispose(): void {
    this.#storage?.release();
    this.#storage = undefined;
  }

  /** Calls `dispose`, for `using`. */
  [Symbol.dispose](): void {
    this.dispose();
  }

  /** @internal */
  [Symbol.for('nodejs.util.inspect.custom')](depth: number | null): string {
    return display(this, depth ?? 0);
  }

  /** @internal An array of the same class with this layout. */
  protected abstract over(layout: Strided): DenseArray;

  /** @internal The layout of a new view, with a share of the storage for it. */
  viewing(skip: number, shape: readonly number[], strides: readonly number[]): Strided {
    this.storage.share();
    return viewOf(this, shape.includes(0) ? 0 : skip, shape, strides);
  }

  /** @internal Another owner of the same elements, which may be disposed of independently. */
  share(): this {
    return this.over(this.viewing(0, this.shape, this.strides)) as this;
  }

  /** @internal A view with its axes reversed. */
  withAxesSwapped(): this {
    return this.over(this.viewing(0, this.shape.toReversed(), this.strides.toReversed())) as this;
  }

  /** @internal A view of any shape, which starts `skip` elements after this array's first. */
  cells(skip: number, shape: readonly number[] = [1], strides: readonly number[] = [1]): DenseArray<D> {
    return new Cells(this.viewing(skip, shape, strides));
  }

  /** @internal Reads the element that lies `skip` places after the first. */
  protected *elementAt(skip: number): Task<ValueOf<D>> {
    using cell = this.cells(skip);
    return valueAt(yield* cell.reading(), this.dtype);
  }

  /** @internal Writes the element that lies `skip` places after the first. */
  protected setAt(skip: number, value: Numeric | DenseArray): this {
    using cell = this.cells(skip);
    cell.assign(value);
    return this;
  }

  /** @internal A packed row-major array of the same class, with undefined contents. */
  blank(dtype: DType = this.dtype, context = this.storage.context, shape = this.shape): this {
    return this.over(allocate(shape, dtype, context)) as this;
  }

  /** @internal Like `blank`, but stored in the order of this array, so that a formula sweeps both along memory. */
  blankInOrder(dtype: DType = this.dtype): this {
    if (!isByColumn(this)) return this.blank(dtype);
    return this.over(transposed(allocate(this.shape.toReversed(), dtype, this.storage.context))) as this;
  }

  /** @internal Computes the contents of a new array, and frees it at once if that fails. */
  filled(compute: (result: this) => unknown): this {
    try {
      compute(this);
      return this;
    } catch (error) {
      this.dispose();
      throw error;
    }
  }

  /** @internal A new array `z`, from a formula over this one as `x`. */
  protected mapped(formula: Formula, dtype: DType = this.dtype): this {
    return this.blankInOrder(dtype).filled((z) => formula.run(this.dtype, { z, x: this }));
  }

  /** @internal A new array of the same class, with the real dtype. */
  protected mappedToReal(name: 'abs' | 'real' | 'imag'): unknown {
    return this.mapped(elementwise[name], realOf(this.dtype));
  }

  /** @internal A copy with another dtype. */
  protected converted<T extends DType>(dtype: T): DenseArray<T> {
    const converted: DenseArray = this.blank(dtype).filled((result) => result.copyFrom(this));
    return converted as DenseArray<T>;
  }

  /** @internal Copies from an array of the same shape or a scalar, converting the dtype if it differs. */
  copyFrom(source: DenseArray): this {
    const isPlain =
      source.dtype === this.dtype &&
      sameShape(source.shape, this.shape) &&
      isPacked(this) &&
      isPacked(source);
    const isKernelQuicker = this.context.profile.hasPtx && this.#bytes <= KERNEL_COPY_BYTES;
    if (isPlain && !isKernelQuicker && !mayOverlap(this, source)) {
      this.context.runtime.dispatcher.run(
        new Copy(source.storage, source.#byteOffset, this.storage, this.#byteOffset, this.#bytes),
      );
    } else {
      copy.run(source.dtype, { y: this, x: source });
    }
    return this;
  }

  /** @internal */
  *reading(out?: HostArrays[D]): Task<HostArrays[D]> {
    if (out && (Array.isArray(out) || dtypeOfHostData(out) !== realOf(this.dtype))) {
      throw new DTypeError(
        `${this.dtype} data is read into a ${dtypes[this.dtype].array.name}, not ${show(out)}.`,
      );
    }
    const target = out ? this.#checkLength(out) : hostArray(this.dtype, sizeOf(this.shape));
    using packed = isPacked(this) ? undefined : this.clone();
    const source = packed ?? this;
    yield* download(source.storage, source.#byteOffset, target, { isPrivate: !out });
    return target;
  }

  /** @internal Runs a formula that assigns the scalar `result`, and waits for it. */
  *reducing<R extends DType>(formula: Formula, operands: Operands, dtype: R): Task<ValueOf<R>> {
    using result = new Cells(allocate([], dtype, this.context));
    formula.runInto(result, this.dtype, operands);
    return valueAt(yield* result.reading(), dtype);
  }

  /** @internal */
  reduceSync<R extends DType>(formula: Formula, operands: Operands, dtype: R): ValueOf<R> {
    return runSync(this.reducing(formula, operands, dtype));
  }

  /** @internal Refuses an array of another context or dtype. A real scalar may scale complex data. */
  checkCompatible<T extends DenseArray>(other: T): T {
    if (!(other instanceof DenseArray))
      throw new ArgumentError(`Expected an array on the device; got ${show(other)}.`);
    if (other.storage.context !== this.storage.context) throw mismatch(this.context, other.context);
    if (other.dtype !== this.dtype && !(other.shape.length === 0 && other.dtype === realOf(this.dtype)))
      throw dtypeMismatch(this.dtype, other.dtype);
    return other;
  }

  /** @internal Like `checkCompatible`, and the other array must have the same shape or be a scalar. */
  checkConforming<T extends DenseArray>(other: T): T {
    const { shape } = this.checkCompatible(other);
    if (shape.length === 0 || sameShape(shape, this.shape)) return other;
    throw new ShapeError(
      `The shapes [${this.shape.join(', ')}] and [${shape.join(', ')}] differ. Give operands of one shape.`,
    );
  }

  /** @internal Like `checkConforming`, but a row or column is broadcast. The result borrows the other's storage. */
  conformed(other: DenseArray): DenseArray {
    const { shape } = this.checkCompatible(other);
    return shape.length === 0 || sameShape(shape, this.shape)
      ? other
      : new Cells(broadcast(other, this.shape));
  }

  /** @internal Host data for an array of this kind and some shape. For a matrix it may be one row. */
  uploaded(data: HostData, shape = this.shape): DenseArray {
    const values = toHostArray(data, this.dtype);
    const extents = this.#isOneRow(values, shape) ? [shape[1]] : shape;
    return allocateCells(extents, this.dtype, this.storage.context).filled((array) => array.write(values));
  }

  /** @internal */
  checkNotEmpty(wanted: string): this {
    if (sizeOf(this.shape) > 0) return this;
    throw new ShapeError(`An empty array has no ${wanted}. Check its length first.`);
  }

  /** @internal Refuses an array that has no least or greatest element. */
  checkOrdered(wanted: string): this {
    if (!isComplex(this.dtype)) return this.checkNotEmpty(wanted);
    throw new DTypeError(`Complex numbers have no ${wanted}. Take .abs(), .real() or .imag() first.`);
  }

  get #byteOffset(): number {
    return this.offset * dtypes[this.dtype].bytes;
  }

  get #bytes(): number {
    return sizeOf(this.shape) * dtypes[this.dtype].bytes;
  }

  #checkLength<T extends { length: number }>(values: T): T {
    const length = values.length / partsOf(this.dtype);
    if (length === sizeOf(this.shape)) return values;
    throw new ShapeError(
      `Expected host data of ${sizeOf(this.shape)} ${this.dtype} elements; got ${length}.`,
    );
  }

  #isOneRow({ length }: HostData, shape: readonly number[]): boolean {
    return shape.length === 2 && shape[0] !== 1 && length === shape[1] * partsOf(this.dtype);
  }

  #assignHostData(values: HostData): void {
    using row = this.#isOneRow(values, this.shape) ? this.uploaded(values) : undefined;
    if (row) this.assign(row);
    else this.write(values);
  }

  #combined(formula: Formula, other: Elementwise): this {
    if (isHostData(other)) {
      using uploaded = this.uploaded(other);
      return this.#combined(formula, uploaded);
    }
    const y = isArray(other) ? this.conformed(other) : checkValue(other, this.dtype);
    return this.blankInOrder().filled((z) => formula.run(this.dtype, { z, x: this, y }));
  }

  #fill(value: Numeric): void {
    if (!isContiguous(this)) return copy.run(this.dtype, { y: this, x: value });
    this.context.runtime.dispatcher.run(
      new Fill(this.storage, this.#byteOffset, this.#bytes, this.dtype, value, this.context.device),
    );
  }
}

/** The class of internal views, which may have any shape. */
class Cells<D extends DType> extends DenseArray<D> {
  protected over(layout: Strided): DenseArray {
    return new Cells(layout);
  }
}

/** @internal A packed array for internal use, with undefined contents. */
export function allocateCells<D extends DType>(
  shape: readonly number[],
  dtype: D,
  context: Context,
): DenseArray<D> {
  return new Cells(allocate(shape, dtype, context));
}

/** @internal Like `allocateCells`, over memory whose reference it takes. */
export const cellsOver = (layout: Strided): DenseArray => new Cells(layout);

/** An element-wise expression that has not been computed. Pass it to `assign`, `evaluate` or `sum`. */
// eslint-disable-next-line @typescript-eslint/no-unnecessary-type-parameters -- `evaluate` returns an A.
export class Expression<A extends DenseArray = DenseArray> {
  /** @internal */
  readonly parsed: ParsedExpression;
  /** @internal */
  readonly operands: readonly (DenseArray | Numeric)[];

  /** @internal */
  constructor(parsed: ParsedExpression, operands: readonly (DenseArray | Numeric)[]) {
    this.parsed = parsed;
    this.operands = operands;
  }

  /** @internal The operand that gives the result its shape, dtype and context. */
  get lead(): A {
    const arrays = this.operands.filter((operand): operand is A => isArray(operand));
    if (arrays.length > 0)
      return arrays.reduce((lead, next) => (outranks(next.shape, lead.shape) ? next : lead));
    throw new ArgumentError(
      'This expression has no operand on a device. Include one, or assign it to an array.',
    );
  }

  /** @internal */
  assignTo(result: DenseArray): void {
    this.parsed.assign(result, this.checked(result));
  }

  /** @internal The formula that reduces it to `result`, and that formula's other operands. */
  reduction(reducer: ReductionName): [Formula, Operands] {
    return this.parsed.reduction(reducer, this.checked(this.lead));
  }

  private checked(lead: DenseArray): Operand[] {
    return this.operands.map((operand) =>
      isArray(operand) ? lead.conformed(operand) : checkValue(operand, lead.dtype),
    );
  }
}
