import type { Shape } from '../../arguments';
import type { Context } from '../../context/context';
import type { Premise } from '../../context/recording';
import { realOf, type FloatDType } from '../../dtype';
import { compareWithAdjoint, FINDING, inspectRows } from '../../kernels/sparse/inspect';
import { Resources } from '../../resources';
import { runSync, type Task } from '../../task';
import { Formula } from '../../vector/formula';
import type { RowProduct } from '../../vector/operator';
import type { RowSurvey, StoredMatrix } from '../../vector/stored';
import { Vector } from '../../vector/vector';
import { arrange } from './formats/choose';
import type { SparseFormat } from './formats/format';
import { MAX_SPARSE_SIZE, type HostCSR } from './host';
import type { Pattern } from './pattern';

const product = new Formula('y = A(x)');

interface Packed {
  readonly format: SparseFormat;
  readonly product: RowProduct;
}

/** A sparse matrix whose values never change, so that async calls can hold it. What is derived from it is kept. */
export class SparseData extends Resources implements StoredMatrix, Premise {
  readonly shape: Shape;
  readonly dtype: FloatDType;
  readonly context: Context;
  readonly recordable = true;
  outdatedBy: string | undefined;

  /** By kernel style, since a context may hold both a GPU and a CPU. */
  readonly #packed = new Map<string, Packed>();
  #survey: RowSurvey | undefined;
  #isHermitian: boolean | undefined;

  /** Takes over the values, and one hold on the pattern. */
  constructor(
    readonly pattern: Pattern,
    readonly values: Vector<FloatDType>,
    readonly wantedFormat: SparseFormat | 'auto' = 'auto',
  ) {
    super();
    this.shape = this.own(pattern).shape;
    this.dtype = this.own(values).dtype;
    this.context = values.context;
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

  /** Chooses a format and packs the values in it. */
  *prepare(): Task<Packed> {
    const { style } = this.context.profile;
    const known = this.#packed.get(style);
    if (known) return known;
    using memory = new Resources();
    const arrangement = yield* arrange(this.pattern, this.wantedFormat);
    const packed = { format: arrangement.format, product: yield* arrangement.pack(this.values, memory) };
    // Another call may have got there while this one waited.
    if (!this.#packed.has(style)) {
      this.own(memory.retain());
      this.#packed.set(style, packed);
    }
    return this.#packedNow();
  }

  *surveyRows(): Task<RowSurvey> {
    if (this.#survey) return this.#survey;
    const { context, dtype, pattern, values } = this;
    using memory = new Resources();
    const diagonal = memory.own(Vector.allocate(this.shape[0], dtype, context));
    const rowNorms = memory.own(Vector.allocate(this.shape[0], realOf(dtype), context));
    const inspect = context.withoutBuildOptions(() => inspectRows(context, dtype));
    const found = yield* this.#findings((findings) =>
      inspect.launch(pattern.rowGroups, { ...pattern.args, values, diagonal, row_norms: rowNorms, findings }),
    );
    this.own(memory.retain());
    return (this.#survey ??= {
      diagonal,
      rowNorms,
      firstNotFinite: found[FINDING.NOT_FINITE],
      firstZeroDiagonal: found[FINDING.ZERO_DIAGONAL],
      hasPositiveDiagonal: found[FINDING.NON_POSITIVE_DIAGONAL] === undefined,
    });
  }

  *isHermitian(): Task<boolean> {
    const { context, dtype, pattern, values, shape } = this;
    if (this.#isHermitian !== undefined || shape[0] !== shape[1]) return this.#isHermitian ?? false;
    const { rowNorms } = yield* this.surveyRows();
    const compare = context.withoutBuildOptions(() => compareWithAdjoint(context, dtype));
    const found = yield* this.#findings((findings) =>
      compare.launch(pattern.rowGroups, { ...pattern.args, values, row_norms: rowNorms, findings }),
    );
    return (this.#isHermitian = found[FINDING.NOT_HERMITIAN] === undefined);
  }

  *toHost(): Task<HostCSR> {
    using held = this.retain();
    const { shape, dtype, pattern } = held;
    const rowPointers = yield* pattern.rowPointers.reading();
    const columnIndices = yield* pattern.columnIndices.reading();
    return { shape, dtype, rowPointers, columnIndices, values: yield* held.values.reading() };
  }

  #packedNow(): Packed {
    const { profile, runtime } = this.context;
    return this.#packed.get(profile.style) ?? runtime.dispatcher.unrecorded(() => runSync(this.prepare()));
  }

  /** The first row of each kind that a kernel notes. */
  *#findings(launch: (findings: Vector) => void): Task<(number | undefined)[]> {
    using findings = Vector.allocate(FINDING.WORDS, 'int32', this.context).assign(MAX_SPARSE_SIZE);
    launch(findings);
    return Array.from(yield* findings.reading(), (row) => (row === MAX_SPARSE_SIZE ? undefined : row));
  }
}
