// Blocked two-sided Householder reductions (Dongarra, Hammarling and Sorensen, J. Comput. Appl. Math. 27, 1989).
// Every reflector is I - v·vᴴ.
import { partsOf } from '../../../dtype';
import { reflectorKernel } from '../../../kernels/dense/spectral';
import { adjoint, block } from '../../../matrix/dense/blocks';
import { Reflectors } from '../../../matrix/dense/factor/householder';
import { workspace } from '../../../matrix/dense/factor/workspace';
import { subtractProduct } from '../../../matrix/dense/gemm/multiply';
import type { Matrix } from '../../../matrix/dense/matrix';
import { sumRows } from '../../../matrix/dense/row-sums';
import type { Resources } from '../../../resources';
import { breathe, type Task } from '../../../task';
import type { DenseArray } from '../../../vector/array';
import { Formula } from '../../../vector/formula';
import type { Strided } from '../../../vector/layout';
import { Vector } from '../../../vector/vector';
import { Givens } from '../host/rotations';
import { catchingUp } from './working-copy';

/** How many rank-one updates are gathered into one matrix product. */
const PANEL_WIDTH = 32;

const copying = new Formula('y = x');
const conjugating = new Formula('y = conj(x)');
/** With w = A·v so corrected, H·A·H = A - v·wᴴ - w·vᴴ. */
const pairing = new Formula(`
  overlap = dot(v, w)
  w = w - real(overlap) / 2 * v
  wCopy = w
  vCopy = v`);

/** The part of a column from row `top` down. */
const tail = (a: Matrix, top: number, column: number): DenseArray =>
  a.cells(top * a.strides[0] + column * a.strides[1], [a.shape[0] - top], [a.strides[0]]);

/** 0 stands for a matrix and 1 for its adjoint. */
type Side = 0 | 1;

/** The matrix A - L·Rᴴ, where the panels L and R gather updates that A has yet to get. */
class Deferred {
  /** The columns of the panels that are in use. */
  count = 0;
  readonly #matrices: readonly Matrix[];
  readonly #panels: readonly Matrix[];
  readonly #weights: Vector;

  constructor(a: Matrix, resources: Resources) {
    const { dtype, context } = a;
    this.#matrices = [a, resources.own(a.H)];
    this.#panels = a.shape.map((rows) => resources.own(workspace([rows, PANEL_WIDTH], dtype, context)));
    this.#weights = resources.own(Vector.allocate(PANEL_WIDTH, dtype, context));
  }

  /** A free column of L or R, from row `top` down. */
  slot(side: Side, top: number, skip = 0): DenseArray {
    return tail(this.#panels[side], top, this.count + skip);
  }

  /** Puts a column, from row `top` down, into the side's slot. */
  fetch(side: Side, top: number, column: number): void {
    const other = this.#panels[1 - side];
    using x = tail(this.#matrices[side], top, column);
    using y = this.slot(side, top);
    copying.run(y.dtype, { x, y });
    if (this.count === 0) return;
    using row = other.cells(column, [this.count], [other.strides[1]]);
    using weights = this.#weights.slice(0, this.count);
    conjugating.run(y.dtype, { x: row, y: weights });
    sumRows('product', this.#used(side, top), weights, y, -1, 1);
  }

  /** Makes the side's slot a reflector, which is also kept in a column of `reflectors`. */
  reflect(side: Side, top: number, reflectors: Matrix, column: number, images: Vector, index: number): void {
    using x = this.slot(side, top);
    using kept = tail(reflectors, column, column);
    using image = images.cells(index);
    reflectorKernel(x.context, x.dtype).launch(1, { x, kept, image, count: x.shape[0] });
  }

  /** Puts into the side's slot the product of its block from (`top`, `left`) onwards with the other side's slot. */
  multiply(side: Side, top: number, left: number): void {
    const matrix = this.#matrices[side];
    const other = side ? 0 : 1;
    using x = this.slot(other, left);
    using y = this.slot(side, top);
    sumRows('product', block(matrix, top, matrix.shape[0], left), x, y);
    if (this.count === 0) return;
    using weights = this.#weights.slice(0, this.count);
    sumRows('product', adjoint(this.#used(other, left)), x, weights);
    sumRows('product', this.#used(side, top), weights, y, -1, 1);
  }

  /** If the panels are full, updates the block from (`top`, `left`) onwards. */
  *endStep(top: number, left = top): Task<void> {
    if (this.count < PANEL_WIDTH) return yield* breathe();
    const [a] = this.#matrices;
    yield* catchingUp(a);
    subtractProduct(block(a, top, a.shape[0], left), this.#used(0, top), adjoint(this.#used(1, left)));
    this.count = 0;
  }

  #used(side: Side, top: number): Strided {
    const panel = this.#panels[side];
    return block(panel, top, panel.shape[0], 0, this.count);
  }
}

/** A unitary factor of a reduction: reflectors that act on the rows from `top` down, times a diagonal of phases. */
export interface Unitary {
  readonly reflectors: Matrix;
  readonly top: number;
  /** Interleaved if complex. */
  readonly phases: Float64Array;
}

/** C ← H·C, where H is the product of the factor's reflectors. */
export function reflectBack({ reflectors, top }: Omit<Unitary, 'phases'>, c: Strided): void {
  using product = Reflectors.of(reflectors);
  product.apply(block(c, top, c.shape[0]), false);
}

/** A real matrix with one diagonal beside the main one, which `left` and `right` take back to the original. */
export interface Condensed {
  readonly d: Float64Array;
  readonly e: Float64Array;
  readonly left: Unitary;
  readonly right: Unitary;
}

/** The entries' magnitudes, and the running products of their phases, from the empty product onwards. */
function* polarChain(entries: Vector): Task<{ magnitudes: Float64Array; phases: number[][] }> {
  const parts = partsOf(entries.dtype);
  const values = (yield* entries.reading()) as Float64Array;
  const phase = new Givens();
  const phases = [[1, 0].slice(0, parts)];
  const magnitudes = new Float64Array(entries.length).map((_, k) => {
    const [re, im] = [values[parts * k], parts === 2 ? values[2 * k + 1] : 0];
    phase.aim(phase.c * re - phase.s * im, phase.c * im + phase.s * re);
    phases.push([phase.c, phase.s].slice(0, parts));
    return Math.hypot(re, im);
  });
  return { magnitudes, phases };
}

function zeros(rows: number, columns: number, { dtype, context }: Matrix, resources: Resources): Matrix {
  return resources.own(workspace([Math.max(0, rows), Math.max(0, columns)], dtype, context)).assign(0);
}

/** Reduces a normalized Hermitian workspace, which it destroys, to tridiagonal form. */
export function* tridiagonalizing(a: Matrix, resources: Resources): Task<Condensed> {
  const { dtype, context } = a;
  const [size] = a.shape;
  const deferred = new Deferred(a, resources);
  const reflectors = zeros(size - 1, size - 1, a, resources);
  using diagonal = Vector.allocate(size, dtype, context);
  using below = Vector.allocate(reflectors.shape[1], dtype, context);
  for (let k = 0; k < size; k++) {
    deferred.fetch(0, k, k);
    using column = deferred.slot(0, k);
    using head = column.cells(0);
    using entry = diagonal.cells(k);
    entry.copyFrom(head);
    if (k === size - 1) break;
    deferred.reflect(0, k + 1, reflectors, k, below, k);
    deferred.multiply(1, k + 1, k + 1);
    using v = deferred.slot(0, k + 1);
    using w = deferred.slot(1, k + 1);
    using wCopy = deferred.slot(0, k + 1, 1);
    using vCopy = deferred.slot(1, k + 1, 1);
    pairing.run(dtype, { v, w, vCopy, wCopy });
    deferred.count += 2;
    yield* deferred.endStep(k + 1);
  }
  const { magnitudes, phases } = yield* polarChain(below);
  const entries = (yield* diagonal.reading()) as Float64Array;
  const d = new Float64Array(size).map((_, k) => entries[k * partsOf(dtype)]);
  const q = { reflectors, top: Math.min(1, size), phases: Float64Array.from(phases.flat()) };
  return { d, e: magnitudes, left: q, right: q };
}

/** Reduces a normalized workspace, which is not wide and which it destroys, to upper bidiagonal form. */
export function* bidiagonalizing(a: Matrix, resources: Resources): Task<Condensed> {
  const [rows, columns] = a.shape;
  const deferred = new Deferred(a, resources);
  const left = zeros(rows, columns, a, resources);
  const right = zeros(columns - 1, columns - 1, a, resources);
  // The two diagonals take turns in it.
  using entries = Vector.allocate(columns + right.shape[1], a.dtype, a.context);
  for (let k = 0; k < columns; k++) {
    deferred.fetch(0, k, k);
    deferred.reflect(0, k, left, k, entries, 2 * k);
    if (k === columns - 1) break;
    deferred.multiply(1, k + 1, k);
    deferred.count++;
    deferred.fetch(1, k + 1, k);
    deferred.reflect(1, k + 1, right, k, entries, 2 * k + 1);
    deferred.multiply(0, k + 1, k + 1);
    deferred.count++;
    yield* deferred.endStep(k + 1);
  }
  const { magnitudes, phases } = yield* polarChain(entries);
  const isEven = (_: unknown, index: number): boolean => index % 2 === 0;
  return {
    d: magnitudes.filter(isEven),
    e: magnitudes.subarray(1).filter(isEven),
    left: { reflectors: left, top: 0, phases: Float64Array.from(phases.slice(1).filter(isEven).flat()) },
    right: {
      reflectors: right,
      top: Math.min(1, columns),
      phases: Float64Array.from(phases.filter(isEven).flat()),
    },
  };
}

/** Overwrites a normalized square workspace with its Hessenberg form, and what lies below that with rubbish. */
export function* reducingToHessenberg(a: Matrix, resources: Resources): Task<Omit<Unitary, 'phases'>> {
  const [size] = a.shape;
  const deferred = new Deferred(a, resources);
  const reflectors = zeros(size - 1, size - 1, a, resources);
  for (let k = 0; k < size; k++) {
    deferred.fetch(0, 0, k);
    using fetched = deferred.slot(0, 0);
    using head = fetched.cells(0, [k + 1]);
    using column = a.column(k);
    using finished = column.cells(0, [k + 1]);
    finished.copyFrom(head);
    if (k === size - 1) break;
    head.assign(0);
    deferred.reflect(0, k + 1, reflectors, k, column, k + 1);
    deferred.multiply(1, k + 1, k + 1);
    using v = deferred.slot(0, k + 1);
    deferred.count++;
    using vCopy = deferred.slot(1, k + 1);
    vCopy.copyFrom(v);
    deferred.multiply(0, 0, k + 1);
    deferred.count++;
    yield* deferred.endStep(0, k + 1);
  }
  return { reflectors, top: Math.min(1, size) };
}
