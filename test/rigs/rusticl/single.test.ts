import { currentDevice, Vector } from '../../../src';
import { failure } from '../../support/numbers';

test('double precision is refused, and the message names the way out', () => {
  expect(currentDevice().features.fp64).toBe(false);
  const single = Vector.from([3, 4], { dtype: 'float32' });
  for (const make of [
    () => Vector.from([1]),
    () => Vector.zeros(1, { dtype: 'complex128' }),
    () => single.astype('float64'),
  ])
    expect(make).toThrow(failure('DTypeError', /dtype: 'float32'/));
  expect(single.norm()).toBe(5);
});

test('sub-devices are refused before the driver is called', () => {
  expect(() => currentDevice().partition({ equally: 1 })).toThrow(failure('UnsupportedError'));
});

test('long vectors are computed to their end, though llvmpipe cuts long loops short', () => {
  const length = 2 ** 25 + 1;
  expect(Vector.ones(length, { dtype: 'int32' }).add(1).sum()).toBe(2 * length);
});
