import { checkChoice, type Shape } from '../../arguments';
import type { Context } from '../../context/context';
import { contextOption } from '../../context/registry';
import { checkFloatDType, type FloatDType, type HostArrays } from '../../dtype';
import { DisposedError, ShapeError } from '../../errors';
import { writeMarket, writeMarketSync } from '../../files/market';
import type { MarketSource, MarketTarget, ReadOptions } from '../../files/market';
import { runSync } from '../../task';
import type { FactoryOptions } from '../../vector/array';
import type { HostData } from '../../vector/host';
import type { LinearOperator, RowProduct } from '../../vector/operator';
import { checkOperand, packedCopy } from '../../vector/operator-checks';
import { Vector } from '../../vector/vector';
import { buildFromCOO, buildFromCSR, buildFromFile, type COOData, type CSRData } from './build';
import { SparseData } from './data';
import type { EntryOrder } from './entry-order';
import { sparseFormats } from './formats/choose';
import type { SparseFormat } from './formats/format';
import { Pattern } from './pattern';

/** Compressed sparse rows whose columns ascend and are distinct. */
export interface CanonicalCSR<D extends FloatDType = FloatDType> {
  shape: Shape;
  dtype: D;
  rowPointers: Int32Array;
  columnIndices: Int32Array;
  values: HostArrays[D];
}

/** A sparse matrix on a device. It picks its own storage format from its pattern and values. */
export class SparseMatrix<D extends FloatDType = FloatDType> implements LinearOperator<D>, Disposable {
  readonly shape: Shape;
  readonly dtype: D;
  /** The context that it was made in, where its operations run. */
  readonly context: Context;
  /** How many entries it stores, explicit zeros included. */
  readonly nnz: number;
  readonly recordable = true;

  #data: SparseData | undefined;
  readonly #order: EntryOrder | undefined;

  /** @internal Takes over one hold on each. */
  constructor(data: SparseData, order?: EntryOrder) {
    this.shape = data.shape;
    this.dtype = data.dtype as D;
    this.context = data.context;
    this.nnz = data.pattern.nnz;
    this.#data = data;
    this.#order = order;
  }

  /** A copy of compressed sparse rows on the host. */
  static fromCSR<D extends FloatDType = FloatDType>(
    data: CSRData<D>,
    options: FactoryOptions<D> = {},
  ): SparseMatrix<D> {
    return new SparseMatrix(...runSync(buildFromCSR(data, options)));
  }

  /** A copy of coordinate entries on the host. */
  static fromCOO<D extends FloatDType = FloatDType>(
    data: COOData<D>,
    options: FactoryOptions<D> = {},
  ): SparseMatrix<D> {
    return new SparseMatrix(...runSync(buildFromCOO(data, options)));
  }

  /** Reads a Matrix Market file, gzipped or not, or a stream of one. */
  static async load<D extends FloatDType = FloatDType>(
    source: MarketSource,
    options: FactoryOptions<D> & ReadOptions = {},
  ): Promise<SparseMatrix<D>> {
    return new SparseMatrix(await contextOption(options.context).runAsync(buildFromFile(source, options)));
  }

  /** Like `load`, but blocks. */
  static loadSync<D extends FloatDType = FloatDType>(
    path: string | URL,
    options: FactoryOptions<D> & ReadOptions = {},
  ): SparseMatrix<D> {
    return new SparseMatrix(runSync(buildFromFile(path, options)));
  }

  /** The format that its products use. */
  get format(): SparseFormat {
    return this.data.format;
  }

  /** A copy that uses one format, or the fastest for `auto`. */
  toFormat(format: SparseFormat | 'auto'): SparseMatrix<D> {
    const { pattern, values } = this.data;
    using copy = new SparseData(
      pattern.retain(),
      values.slice(),
      checkChoice(format, [...sparseFormats, 'auto' as const], 'format'),
    );
    runSync(copy.prepare());
    return new SparseMatrix(copy.retain(), this.#order?.retain());
  }

  /** A copy whose values change apart from this one's. */
  clone(): SparseMatrix<D> {
    return this.astype(this.dtype);
  }

  /** A copy with another dtype. */
  astype<T extends FloatDType>(dtype: T): SparseMatrix<T> {
    const { pattern, values, wantedFormat } = this.data;
    const converted =
      checkFloatDType(dtype, 'A sparse matrix') === values.dtype ? values.slice() : values.astype(dtype);
    return new SparseMatrix(new SparseData(pattern.retain(), converted, wantedFormat), this.#order?.retain());
  }

  /** A copy in another context, made through host memory. */
  to(id: number): SparseMatrix<D> {
    const { pattern, values, wantedFormat } = this.data;
    const moved = values.to(id);
    const copy = new Pattern(this.shape, pattern.rowPointers.to(id), pattern.columnIndices.to(id));
    return new SparseMatrix(new SparseData(copy, moved, wantedFormat), this.#order?.to(id));
  }

  /** The product with a vector or host data, as a new vector. */
  matvec(x: Vector | HostData): Vector<D> {
    using uploaded = x instanceof Vector ? undefined : Vector.upload(x, this.dtype, this.context);
    using y = Vector.allocate(this.shape[0], this.dtype, this.context);
    this.apply(uploaded ?? (x as Vector), y);
    return y.slice();
  }

  /** Overwrites `y` with the product. The two may overlap. */
  apply(x: Vector, y: Vector): void {
    this.#live().apply(checkOperand(this, x, 'columns'), checkOperand(this, y, 'rows'));
  }

  /**
   * Replaces the values and keeps the pattern. They come in the order that `fromCSR` or `fromCOO` was given, and
   * otherwise in that of `toCSR`.
   */
  setValues(values: Vector | HostData): this {
    const old = this.data;
    const expected = this.#order?.length ?? this.nnz;
    using given = packedCopy(values, this);
    if (given.length !== expected) {
      throw new ShapeError(
        `setValues needs ${expected} values, one for each entry that the matrix was made from; got ${given.length}.`,
      );
    }
    const canonical = this.#order?.canonical(given) ?? given.slice();
    this.#data = new SparseData(old.pattern.retain(), canonical, old.wantedFormat);
    old.outdatedBy = "a sparse matrix's setValues";
    old[Symbol.dispose]();
    return this;
  }

  /** The entries as they are at the time of the call. */
  async toCSR(): Promise<CanonicalCSR<D>> {
    return (await this.context.runAsync(this.data.toHost())) as CanonicalCSR<D>;
  }

  /** Like `toCSR`, but blocks. */
  toCSRSync(): CanonicalCSR<D> {
    return runSync(this.data.toHost()) as CanonicalCSR<D>;
  }

  /** Writes a Matrix Market file that reads back exactly. A name that ends in `.gz` is compressed. */
  async save(target: MarketTarget): Promise<void> {
    await writeMarket(target, await this.toCSR());
  }

  /** Like `save`, but blocks. */
  saveSync(path: string | URL): void {
    writeMarketSync(path, this.toCSRSync());
  }

  /** Gives its memory back, once no async call needs it. */
  dispose(): void {
    if (!this.#data) return;
    this.#data[Symbol.dispose]();
    this.#order?.[Symbol.dispose]();
    this.#data = undefined;
  }

  [Symbol.dispose](): void {
    this.dispose();
  }

  /** @internal Its present entries. */
  get data(): SparseData {
    if (!this.#data) throw new DisposedError('SparseMatrix');
    return this.#data;
  }

  /** @internal */
  get fusion(): RowProduct {
    return this.#live().fusion;
  }

  /** @internal */
  snapshot(): SparseData {
    return this.data.retain();
  }

  /** The present entries, for work that must not be replayed once they have changed. */
  #live(): SparseData {
    this.context.runtime.dispatcher.assume(this.data);
    return this.data;
  }
}
