// The operands that a solver handles. Each is the first part's own, and carries those of the other parts along.
import { partsOf, type DType, type FloatDType, type HostArray, type Numeric } from '../dtype';
import { Resources } from '../resources';
import type { Fusion, LinearOperator } from '../vector/operator';
import { UnsupportedError } from '../errors';
import { Scalar } from '../vector/scalar';
import { Vector } from '../vector/vector';
import type { Partition } from './partition';

export function unsupported(what: string, advice: string): UnsupportedError {
  return new UnsupportedError(`${what} is not supported on distributed operands. ${advice}`);
}

/** A long vector. It splits only what solvers ask of one outside formulas. */
export class BlockVector extends Vector {
  readonly blocks: readonly Vector[];

  /** Holds views of the blocks. */
  constructor(blocks: readonly Vector[]) {
    super(blocks[0].viewing(0, blocks[0].shape, blocks[0].strides));
    this.blocks = blocks.map((block) => block.slice());
  }

  /** Takes over the blocks that it has made. */
  static build<T>(sources: readonly T[], make: (source: T, index: number) => Vector): BlockVector {
    using made = new Resources();
    return new BlockVector(sources.map((source, index) => made.own(make(source, index))));
  }

  static scatter({ parts }: Partition, values: HostArray, dtype: DType): BlockVector {
    const width = partsOf(dtype);
    return BlockVector.build(parts, ({ context, start, end }) =>
      Vector.upload(values.subarray(start * width, end * width), dtype, context),
    );
  }

  override slice(): BlockVector {
    return new BlockVector(this.blocks);
  }

  override clone(): this {
    return BlockVector.build(this.blocks, (block) => block.clone()) as this;
  }

  override blank(dtype?: DType): this {
    return BlockVector.build(this.blocks, (block) => block.blank(dtype)) as this;
  }

  override assign(value: Numeric): this {
    for (const block of this.blocks) block.assign(value);
    return this;
  }

  override dispose(): void {
    super.dispose();
    for (const block of this.blocks) block.dispose();
  }
}

/** Each part's input and output, from two block vectors. */
export const pairsOf = (x: Vector, y: Vector): { x: Vector; y: Vector }[] =>
  (x as BlockVector).blocks.map((block, index) => ({ x: block, y: (y as BlockVector).blocks[index] }));

/** A scalar of which every part has a copy. */
export class SharedScalar extends Scalar {
  /** Borrows the copies. */
  constructor(private readonly copies: readonly Scalar[]) {
    super(copies[0].viewing(0, [], []));
  }

  override assign(value: Numeric): this {
    for (const copy of this.copies) copy.assign(value);
    return this;
  }
}

/** An operator with which each part works alone. */
export class BlockOperator extends Resources implements LinearOperator<FloatDType> {
  readonly blocks: readonly LinearOperator[];
  readonly hermitian: boolean;

  /** Borrows the blocks. */
  constructor(
    readonly shape: readonly [number, number],
    readonly dtype: FloatDType,
    blocks: readonly LinearOperator[],
  ) {
    super();
    // A formula must fall into the same stages on all parts, so it fuses all blocks alike or calls them all.
    const formOf = ({ fusion }: LinearOperator): Fusion['form'] | undefined => fusion?.form;
    const isAlike = blocks.every((block) => block.fusion && formOf(block) === formOf(blocks[0]));
    this.blocks = isAlike
      ? blocks
      : blocks.map((block) => ({ shape: block.shape, dtype, apply: (x, y) => block.apply(x, y) }));
    this.hermitian = blocks.every(({ hermitian }) => hermitian);
  }

  apply(x: Vector, y: Vector): void {
    pairsOf(x, y).forEach((pair, index) => this.blocks[index].apply(pair.x, pair.y));
  }
}
