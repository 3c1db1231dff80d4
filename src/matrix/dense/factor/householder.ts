// Blocked Householder reflections. The product of the reflectors in the columns of V is I - V·S⁻¹·Vᴴ, where S is the
// upper triangle of VᴴV with its diagonal halved (Joffrain et al., "Accumulating Householder transformations, revisited").
import { SWEEP_BATCH } from '../../../kernels/dense/sweep';
import { qrStepKernel } from '../../../kernels/dense/qr';
import { Resources } from '../../../resources';
import { allocate } from '../../../vector/array';
import { scal } from '../../../vector/blas';
import { viewOf, type Strided } from '../../../vector/layout';
import { Vector } from '../../../vector/vector';
import { adjoint, block, splitPoint } from '../blocks';
import { multiply, subtractProduct } from '../gemm/multiply';
import type { Matrix } from '../matrix';
import { substitute } from '../substitution';
import { workspace } from './workspace';

/** The widths of the panels that one kernel factors, and of the bands of reflectors that are applied together. */
const WIDTHS = { cpu: { panel: 16, band: 128 }, gpu: { panel: 64, band: 512 } };
/** The most chunks of a column. Every group adds up all of its column's partial sums, so they must be few. */
const MAX_CHUNKS = 64;
/** Up to this height, one CPU thread factors a panel faster than a launch for each column does. */
const SHORT_PANEL = 4096;

/** The orthogonal factor Q of a matrix. */
export class Reflectors extends Resources {
  readonly #band: number;

  private constructor(
    private readonly v: Matrix,
    /** The bands' triangles S, side by side. */
    private readonly couplings: Matrix,
    /** The diagonals of V below the main one that are not all zero. */
    private readonly subdiagonals = Infinity,
  ) {
    super(v, couplings);
    this.#band = couplings.shape[0];
  }

  /** Overwrites the upper triangle of a workspace with R. What lies below it is undefined afterwards. */
  static triangulate(a: Matrix, subdiagonals?: number): Reflectors {
    const { context, dtype } = a;
    const [rows, columns] = a.shape;
    const count = Math.min(rows, columns);
    const band = Math.min(count, WIDTHS[context.profile.style].band);
    using v = workspace([rows, count], dtype, context);
    using couplings = workspace([band, count], dtype, context);
    const building = new Reflectors(v.assign(0), couplings, subdiagonals);
    for (let left = 0; left < count; left += band) {
      const right = Math.min(left + band, count);
      building.#factorColumns(a, left, right);
      building.#reflect(left, right, block(a, 0, rows, right), true);
    }
    return new Reflectors(v.share(), couplings.share(), subdiagonals);
  }

  /** The product of the reflectors in the columns of `v`, which is zero above its diagonal and has no zero column. */
  static of(v: Matrix): Reflectors {
    const count = v.shape[1];
    const band = Math.min(count, WIDTHS[v.context.profile.style].band);
    using couplings = workspace([band, count], v.dtype, v.context);
    const building = new Reflectors(v, couplings);
    for (let left = 0; left < count; left += band) building.#coupleWithin(left, Math.min(left + band, count));
    return new Reflectors(v.share(), couplings.share());
  }

  /** C ← Q·C or Qᴴ·C, for the square Q. */
  apply(c: Strided, isAdjoint: boolean): void {
    const count = this.v.shape[1];
    const lefts = Array.from({ length: count && Math.ceil(count / this.#band) }, (_, i) => i * this.#band);
    for (const left of isAdjoint ? lefts : lefts.reverse())
      this.#reflect(left, Math.min(left + this.#band, count), c, isAdjoint);
  }

  /** The row from which all reflectors before `end` are zero. */
  #bottom(end: number): number {
    return Math.min(this.v.shape[0], end + this.subdiagonals);
  }

  #factorColumns(a: Matrix, start: number, end: number): void {
    const { panel } = WIDTHS[a.context.profile.style];
    if (end - start <= panel) {
      this.#factorPanel(a, start, end);
      return this.#coupleWithin(start, end);
    }
    const middle = start + splitPoint(end - start, panel);
    this.#factorColumns(a, start, middle);
    this.#reflect(start, middle, block(a, 0, a.shape[0], middle, end), true);
    this.#factorColumns(a, middle, end);
    this.#couple(start, middle, middle, end);
  }

  #factorPanel(a: Matrix, start: number, end: number): void {
    const { context, dtype } = a;
    const { style, groupSize, grain } = context.profile;
    const [rows, width] = [this.#bottom(end) - start, end - start];
    const chunks = Math.min(
      MAX_CHUNKS,
      Math.ceil(rows / (style === 'gpu' ? SWEEP_BATCH * groupSize : grain)),
    );
    using notes = Vector.allocate(2 * width * (chunks + 1), dtype, context);
    const [panel, v] = [a, this.v].map((matrix) => block(matrix, start, start + rows, start, end));
    const launch = (groups: number, step: number, last_step: number): void =>
      qrStepKernel(context, dtype).launch(groups, {
        a: panel,
        v,
        notes,
        pitch: a.strides[1],
        rows,
        chunk_rows: Math.ceil(rows / chunks),
        chunks,
        width,
        step,
        last_step,
      });
    if (style === 'cpu' && rows <= SHORT_PANEL) return launch(1, 0, width);
    for (let step = 0; step <= width; step++) launch(Math.max(1, chunks * (width - step)), step, step);
  }

  /** The part of S for two ranges of reflectors in one band. */
  #coupling(top: number, bottom: number, left: number, right: number): Strided {
    const row = top % this.#band;
    return block(this.couplings, row, row + bottom - top, left, right);
  }

  #couple(top: number, bottom: number, left: number, right: number): Strided {
    const below = block(this.v, left, this.#bottom(bottom));
    const columns = (from: number, to: number): Strided => block(below, 0, below.shape[0], from, to);
    const c = this.#coupling(top, bottom, left, right);
    multiply({ alpha: 1, a: adjoint(columns(top, bottom)), b: columns(left, right), beta: 0, c });
    return c;
  }

  #coupleWithin(start: number, end: number): void {
    const c = this.#couple(start, end, start, end);
    using diagonal = new Vector({
      ...viewOf(c, 0, [end - start], [1 + c.strides[1]]),
      storage: c.storage.share(),
    });
    scal(0.5, diagonal);
  }

  #reflect(start: number, end: number, c: Strided, isAdjoint: boolean): void {
    const [rows, columns] = [this.#bottom(end), c.shape[1]];
    const [v, lower] = [block(this.v, start, rows, start, end), block(c, start, rows)];
    const weights = allocate([end - start, columns], c.dtype, c.storage.context);
    using _ = weights.storage;
    multiply({ alpha: 1, a: adjoint(v), b: lower, beta: 0, c: weights });
    const s = this.#coupling(start, end, start, end);
    substitute(isAdjoint ? adjoint(s) : s, isAdjoint ? 'lower' : 'upper', weights);
    subtractProduct(lower, v, weights);
  }
}
