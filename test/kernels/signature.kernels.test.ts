import { currentContext, Vector } from '../../src';
import { defineKernel, output } from '../../src/kernels/kernel';
import { real } from '../support/device';

const values = {
  int8: -128,
  uint8: 255,
  int16: -32768,
  uint16: 65535,
  int32: -(2 ** 31),
  uint32: 2 ** 32 - 1,
  int64: -(2n ** 63n) + 1n,
  uint64: 2n ** 64n - 1n,
  float32: -1.5,
  complex64: { re: 0.25, im: -3 },
  ...(real === 'float64' && { float64: Math.PI, complex128: { re: Math.E, im: -1e300 } }),
};
const dtypes = Object.keys(values);
const forEachDType = (entries) => Object.fromEntries(dtypes.flatMap(entries));

const store = defineKernel('store', () => ({
  parameters: forEachDType((dtype) => [
    [`value_${dtype}`, dtype],
    [`target_${dtype}`, output(dtype)],
  ]),
  body: dtypes.map((dtype) => `if (lane == 0) *target_${dtype} = value_${dtype};`).join('\n'),
}));

test('a kernel receives values of every dtype, and pointers at their offsets', () => {
  const targets = forEachDType((dtype) => [[dtype, Vector.zeros(3, { dtype }).slice(2)]]);
  store(currentContext()).launch(
    1,
    forEachDType((dtype) => [
      [`value_${dtype}`, values[dtype]],
      [`target_${dtype}`, targets[dtype]],
    ]),
  );
  expect(forEachDType((dtype) => [[dtype, targets[dtype].getSync(0)]])).toEqual(values);
});
