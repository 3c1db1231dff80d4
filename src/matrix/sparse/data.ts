import type { Shape } from '../../arguments';
import type { Context } from '../../context/context';
import type { Dependency } from '../../context/submit/dispatcher';
import { isComplex, type FloatDType } from '../../dtype';
import { memo } from '../../memo';
import { runSync, type Task } from '../../task';
import { product } from '../../vector/operator/product';
import type { RowProduct } from '../../vector/operator';
import type { StoredMatrix } from '../../vector/operator/stored';
import type { Vector } from '../../vector/vector';
import { Transposition } from './algebra/transpose';
import { Derivable } from './derivable';
import { layOut, type SparseFormat } from './formats';
import type { PackedValues } from './formats/format';
import type { HostCSR } from './host';
import type { Pattern } from './pattern';
import { equalsTranspose, computeStatistics, type SparseStatistics } from './statistics';

interface Packed {
  readonly format: SparseFormat;
  readonly product: PackedValues;
}

export interface Orientation {
  readonly isTransposed: boolean;
  readonly isConjugated: boolean;
}

const ADJOINT: Orientation = { isTransposed: true, isConjugated: true };

/** A sparse matrix whose values never change, so that async calls can hold it. */
export class SparseData extends Derivable implements StoredMatrix, Dependency {
  readonly shape: Shape;
  readonly dtype: FloatDType;
  readonly context: Context;
  readonly recordable = true;
  outdatedBy: string | undefined;

  readonly #views = new Map<string, SparseData>();

  constructor(
    readonly pattern: Pattern,
    readonly values: Vector<FloatDType>,
    readonly wantedFormat: SparseFormat | 'auto' = 'auto',
  ) {
    super(pattern, values);
    this.shape = pattern.shape;
    ({ dtype: this.dtype, context: this.context } = values);
  }

  get fusion(): RowProduct {
    return this.#packedNow().product;
  }

  get format(): SparseFormat {
    return this.#packedNow().format;
  }

  apply(x: Vector, y: Vector): void {
    product.run(this.dtype, { y, A: this, x });
  }

  applyAdjoint(x: Vector, y: Vector): void {
    this.viewNow(ADJOINT).apply(x, y);
  }

  /** The same pattern and wanted format, with values that it takes over. */
  withValues(values: Vector<FloatDType>): SparseData {
    return new SparseData(this.pattern.share(), values, this.wantedFormat);
  }

  astype(dtype: FloatDType): SparseData {
    return this.withValues(this.values.astype(dtype));
  }

  /** The conjugate transpose, which belongs to this matrix. Share it to keep it longer. */
  adjoint(): Task<SparseData> {
    return this.#view(ADJOINT);
  }

  /** Like `adjoint` for any orientation, but it blocks. */
  viewNow(orientation: Orientation): SparseData {
    return this.context.runtime.dispatcher.unrecorded(() => runSync(this.#view(orientation)));
  }

  /** Makes recordings of it, and of its views, refuse to replay. */
  outdate(cause: string): void {
    for (const matrix of [this, ...this.#views.values()]) matrix.outdatedBy = cause;
  }

  /** Chooses a format and packs the values in it: once for each kernel style, since a context may hold a GPU and a CPU. */
  prepare(): Task<Packed> {
    const { pattern, values, wantedFormat } = this;
    return this.derive(this.context.profile.style, function* (owner) {
      const [format, layout] = yield* layOut(pattern, wantedFormat);
      return { format, product: yield* layout.pack(values, owner) };
    });
  }

  rowStatistics(): Task<SparseStatistics> {
    return this.derive('statistics', (owner) => computeStatistics(this.pattern, this.values, owner));
  }

  isHermitian(): Task<boolean> {
    return this.#equalsTranspose(true);
  }

  isSymmetric(): Task<boolean> {
    return this.#equalsTranspose(!isComplex(this.dtype));
  }

  *#equalsTranspose(conjugates: boolean): Task<boolean> {
    if (this.shape[0] !== this.shape[1]) return false;
    if (!isComplex(this.dtype) && this.#packedIfKnown?.product.isMirrored) return true;
    const statistics = yield* this.rowStatistics();
    return yield* this.derive(conjugates ? 'is Hermitian' : 'is symmetric', () =>
      equalsTranspose(this.pattern, this.values, statistics, conjugates),
    );
  }

  *toHost(): Task<HostCSR> {
    using held = this.share();
    const { shape, dtype, pattern } = held;
    const rowPointers = yield* pattern.rowPointers.reading();
    const columnIndices = yield* pattern.columnIndices.reading();
    return { shape, dtype, rowPointers, columnIndices, values: yield* held.values.reading() };
  }

  *#view({ isTransposed, isConjugated }: Orientation): Task<SparseData> {
    const conjugates = isConjugated && isComplex(this.dtype);
    if (!isTransposed && !conjugates) return this;
    const transposition = isTransposed ? yield* Transposition.of(this.pattern) : undefined;
    return memo(this.#views, [isTransposed, conjugates].join(), () => {
      if (!transposition) return this.own(this.withValues(this.values.conj()));
      const values = transposition[conjugates ? 'adjointValues' : 'values'](this.values);
      return this.own(new SparseData(transposition.pattern.share(), values));
    });
  }

  get #packedIfKnown(): Packed | undefined {
    return this.derivedIfKnown(this.context.profile.style) as Packed | undefined;
  }

  #packedNow(): Packed {
    return this.#packedIfKnown ?? this.context.runtime.dispatcher.unrecorded(() => runSync(this.prepare()));
  }
}
