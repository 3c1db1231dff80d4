import type { Context } from '../context/context';
import type { DType, Numeric, ValueOf } from '../dtype';
import { allocate, DenseArray, placement, type FactoryOptions } from './array';
import { dtypeOfHostData, valueAt, type DTypeOf, type HostData } from './host';
import type { Strided } from './layout';

/** One value on the device. It can carry a result from one operation to the next without a wait. */
export class Scalar<D extends DType = DType> extends DenseArray<D> {
  /** A new scalar. It is `float64` or `complex128` unless a dtype is given. */
  static from<Value extends Numeric, D extends DType = DTypeOf<Value[]>>(
    value: Value,
    options: FactoryOptions<D> = {},
  ): Scalar<D> {
    const [dtype, context] = placement(options, dtypeOfHostData([value] as HostData));
    return Scalar.allocate(dtype as D, context).assign(value);
  }

  /** @internal With undefined contents. */
  static allocate<D extends DType>(dtype: D, context: Context): Scalar<D> {
    return new Scalar(allocate([], dtype, context));
  }

  /** The value, as it is at the time of the call. */
  async value(): Promise<ValueOf<D>> {
    return valueAt(await this.read(), this.dtype);
  }

  /** Like `value`, but blocks. */
  valueSync(): ValueOf<D> {
    return valueAt(this.readSync(), this.dtype);
  }

  /** A copy with another dtype. */
  astype<T extends DType>(dtype: T): Scalar<T> {
    return this.converted(dtype) as Scalar<T>;
  }

  /** @internal */
  protected over(layout: Strided): Scalar {
    return new Scalar(layout);
  }
}
