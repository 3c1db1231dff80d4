import { checkOptions, show, type Shape } from '../arguments';
import type { Context } from '../context/context';
import { partsOf, type FloatDType } from '../dtype';
import { ArgumentError, DisposedError, DTypeError, ShapeError } from '../errors';
import { isRows } from '../matrix/dense/host';
import { Matrix } from '../matrix/dense/matrix';
import { SparseMatrix } from '../matrix/sparse/sparse-matrix';
import type { Resources } from '../resources';
import type { Job } from '../solvers/job';
import type { SolveOptions } from '../solvers/options';
import type { SplitOperator } from '../solvers/split';
import { toHostArray, type HostData } from '../vector/host';
import { Vector } from '../vector/vector';
import { BlockVector, unsupported } from './blocks';
import { DistributedData } from './data';
import { DeviceGroup } from './group';
import { checkWeights } from './partition';
import { blockwise } from './preconditioner';
import { DistributedSpace } from './space';
import { DistributedVector } from './vector';

/** For `distribute`. */
export interface DistributeOptions {
  /** Each part's share of the entries, such as its device's speed. By default all are equal. */
  weights?: readonly number[];
}

/** A square sparse matrix whose rows are split over a group of devices. */
export class DistributedMatrix<D extends FloatDType = FloatDType>
  implements SplitOperator<D, DistributedVector<D>>, Disposable
{
  readonly shape: Shape;
  readonly dtype: D;
  readonly group: DeviceGroup;
  /** The first row of each part, and then the number of rows. */
  readonly rowStarts: readonly number[];
  /** @internal Where its solves are driven from. */
  readonly context: Context;
  #data: DistributedData | undefined;

  /** @internal Takes over the data. */
  constructor(data: DistributedData) {
    this.shape = data.shape;
    this.dtype = data.dtype as D;
    this.group = data.partition.group;
    this.rowStarts = data.partition.starts;
    this.context = data.context;
    this.#data = data;
  }

  /** A copy of a vector or host data, split like the rows. */
  scatter(source: DistributedVector<D> | Vector | HostData): DistributedVector<D> {
    return new DistributedVector(this.#held.partition, this.#copyOf(source));
  }

  /** The product, as a new vector. It blocks while the parts exchange elements. */
  matvec(x: DistributedVector<D> | Vector | HostData): DistributedVector<D> {
    const data = this.#held;
    using input = this.#copyOf(x);
    return new DistributedVector(
      data.partition,
      input.blank().filled((y) => data.apply(input, y)),
    );
  }

  /** Like `matvec`, but overwrites `y`, which may be `x`. */
  apply(x: DistributedVector<D>, y: DistributedVector<D>): void {
    if (!(x instanceof DistributedVector && y instanceof DistributedVector))
      throw unsupported('A product into or from a vector on one device', 'Use matvec, scatter or solve.');
    this.#held.apply(this.#blocksOf(x), this.#blocksOf(y));
  }

  /** Gives its memory back, once no solve needs it. */
  dispose(): void {
    this.#data?.[Symbol.dispose]();
    this.#data = undefined;
  }

  [Symbol.dispose](): void {
    this.dispose();
  }

  /** @internal */
  capture(b: unknown, options: SolveOptions, owner: Resources): Job {
    checkSupport(options);
    const data = owner.own(this.#held.retain());
    const { context, dtype, partition } = data;
    return {
      context,
      dtype,
      options,
      A: { operator: data, stored: data },
      isLeastSquares: false,
      M: undefined,
      b: owner.own(this.#copyOf(b)),
      x0: options.x0 === undefined ? undefined : owner.own(this.#copyOf(options.x0)),
      out: undefined,
      split: {
        space: () => new DistributedSpace(partition, dtype),
        adapt: (choices) => choices.map((choice) => ({ ...choice, recipe: blockwise(choice.recipe, data) })),
        publish: (x) => new DistributedVector(partition, x as BlockVector),
      },
    };
  }

  get #held(): DistributedData {
    if (!this.#data) throw new DisposedError('DistributedMatrix');
    return this.#data;
  }

  #copyOf(source: unknown): BlockVector {
    if (source instanceof DistributedVector) return this.#blocksOf(source as DistributedVector).clone();
    if (source instanceof Matrix || isRows(source))
      throw unsupported('A matrix of vectors', 'Give one column at a time.');
    const { dtype } = this;
    if (source instanceof Vector) this.#checkFit(source as Vector);
    const values = toHostArray(
      source instanceof Vector ? (source as Vector).readSync() : (source as HostData),
      dtype,
    );
    this.#checkFit({ dtype, length: values.length / partsOf(dtype) });
    return BlockVector.scatter(this.#held.partition, values, dtype);
  }

  #blocksOf(vector: DistributedVector): BlockVector {
    this.#checkFit(vector);
    if (vector.partition.equals(this.#held.partition)) return vector.data;
    throw new ShapeError('The vector is not split like the matrix. Use A.scatter(await x.read()).');
  }

  #checkFit({ dtype, length }: Pick<Vector, 'dtype' | 'length'>): void {
    if (dtype !== this.dtype)
      throw new DTypeError(
        `Cannot mix ${this.dtype} and ${dtype}. Convert with .astype() before distributing.`,
      );
    if (length !== this.shape[0])
      throw new ShapeError(
        `The ${this.shape.join('×')} matrix needs a vector of length ${this.shape[0]}; got ${length}.`,
      );
  }
}

function checkSupport({ method, preconditioner, mixedPrecision, out }: SolveOptions): void {
  if (method === 'direct' || method === 'lsqr')
    throw unsupported(`The method '${method}'`, "Use 'cg', 'minres', 'bicgstab' or 'gmres'.");
  if (typeof preconditioner === 'object')
    throw unsupported('An operator as the preconditioner', 'Give it by name.');
  if (mixedPrecision) throw unsupported('mixedPrecision', 'Leave it out.');
  if (out !== undefined) throw unsupported('The option out', "Use the result's x.");
}

/** A copy of a square sparse matrix, in blocks of consecutive rows with about equally many entries. */
export function distribute<D extends FloatDType>(
  A: SparseMatrix<D>,
  group: DeviceGroup,
  options: DistributeOptions = {},
): DistributedMatrix<D> {
  if (!(group instanceof DeviceGroup))
    throw new ArgumentError(`distribute takes a group from deviceGroup(ids); got ${show(group)}.`);
  const { weights = group.contexts.map(() => 1) } = checkOptions(options, ['weights']);
  if (!(A instanceof SparseMatrix))
    throw unsupported('Anything but a SparseMatrix', 'Convert a dense matrix with SparseMatrix.fromDense.');
  if (A.shape[0] !== A.shape[1]) throw unsupported('A matrix that is not square', 'Solve it on one device.');
  return new DistributedMatrix(new DistributedData(A, group, checkWeights(weights, group)));
}
