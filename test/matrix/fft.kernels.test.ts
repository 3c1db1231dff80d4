import { convolve, fft, ifft, Vector } from '../../src';
import { real } from '../support/device';
import { convolution, dft, expectNear } from '../support/fourier';
import { flat, randomValues } from '../support/numbers';

const dtype = real === 'float64' ? 'complex128' : 'complex64';

test.each([128, 105, 11])('length %i transforms both ways', (n) => {
  const values = randomValues(dtype, n, n);
  const x = Vector.from(flat(dtype, values), { dtype });
  expectNear(fft(x), dft(values));
  expectNear(ifft(x), dft(values, 1, 1 / n));
});

test('a short filter is summed directly', () => {
  const [x, y] = [70, 5].map((n) => randomValues(real, n, n));
  expectNear(convolve(Vector.from(flat(real, x), { dtype: real }), flat(real, y)), convolution(x, y));
});
