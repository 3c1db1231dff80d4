import type { Context } from '../../../context/context';
import { groupsFor } from '../../../context/profile';
import { realOf, type DType } from '../../../dtype';
import { rotateKernel, stripRows, unpackStripsKernel } from '../../../kernels/dense/spectral';
import { roundUp } from '../../../matrix/dense/blocks';
import type { Matrix } from '../../../matrix/dense/matrix';
import type { Task } from '../../../task';
import { Vector } from '../../../vector/vector';
import type { Rotated } from '../host/rotations';
import { catchingUp } from './working-copy';

/** Enough rotations to be worth a launch, and few enough for drivers that limit a work-item's loops. */
const BATCH = 2 ** 14;

/** A real orthogonal matrix on the device, which starts as the identity. The host sends it rotations in batches. */
export class RotatedIdentity implements Rotated, Disposable {
  private readonly strips: Vector;
  private readonly paddedSize: number;
  /** Cosines and sines. */
  private readonly turns: Float64Array;
  private turnCount = 0;
  /** First columns and lengths. */
  private sweeps: number[] = [];
  private sweepStart = 0;
  private lastColumn = 0;

  constructor(
    private readonly size: number,
    dtype: DType,
    private readonly context: Context,
  ) {
    const rows = stripRows(context.profile);
    const padded = (this.paddedSize = roundUp(size, rows));
    this.turns = new Float64Array(2 * (BATCH + size));
    this.strips = Vector.allocate(padded ** 2, realOf(dtype), context).filled((strips) => {
      using diagonal = strips.assign(0).cells(0, [padded / rows, rows], [(padded + rows) * rows, rows + 1]);
      diagonal.assign(1);
    });
  }

  rotate(first: number, c: number, s: number): void {
    this.turns[2 * this.turnCount] = c;
    this.turns[2 * this.turnCount++ + 1] = s;
    this.lastColumn = first + 1;
  }

  *endSweep(): Task<void> {
    const length = this.turnCount - this.sweepStart;
    this.sweeps.push(this.lastColumn - length, length);
    this.sweepStart = this.turnCount;
    if (this.turnCount < BATCH) return;
    yield* catchingUp(this.strips);
    this.send();
  }

  /** Makes a row-major matrix the identity, but for its corner: phases[i] · this[i, order[j]] · signs[j]. */
  unpack(target: Matrix, phases: Float64Array, order: Int32Array, signs = order.map(() => 1)): void {
    const { context, size, strips } = this;
    this.send();
    target.assign(0).diagonal().assign(1).dispose();
    if (size === 0) return;
    using rowPhases = Vector.upload(phases, target.dtype, context);
    using columnOrder = Vector.upload(order, 'int32', context);
    using columnSigns = Vector.upload(signs, 'int32', context);
    unpackStripsKernel(context, target.dtype).launch(groupsFor(context.profile, size ** 2), {
      strips,
      columns: this.paddedSize,
      order: columnOrder,
      signs: columnSigns,
      phases: rowPhases,
      target,
      pitch: target.strides[0],
      size,
    });
  }

  [Symbol.dispose](): void {
    this.strips.dispose();
  }

  private send(): void {
    const { context, strips, paddedSize } = this;
    if (this.turnCount === 0) return;
    using turns = Vector.upload(this.turns.subarray(0, 2 * this.turnCount), strips.dtype, context);
    using sweeps = Vector.upload(this.sweeps, 'int32', context);
    rotateKernel(context, strips.dtype).launch(paddedSize / stripRows(context.profile), {
      strips,
      columns: paddedSize,
      sweeps,
      sweep_count: sweeps.length / 2,
      turns,
    });
    this.sweeps = [];
    this.turnCount = this.sweepStart = 0;
  }
}
