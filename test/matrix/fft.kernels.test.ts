import { convolve, fft, ifft, irfft, rfft, Vector } from '../../src';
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

test('real data transforms in pairs', () => {
  const values = randomValues(real, 32, 1);
  const spectrum = rfft(Vector.from(flat(real, values), { dtype: real }));
  expectNear(irfft(spectrum), values);
  expectNear(spectrum, dft(values).slice(0, 17));
});

test('a short filter is summed directly', () => {
  const [x, y] = [70, 5].map((n) => randomValues(real, n, n));
  expectNear(convolve(Vector.from(flat(real, x), { dtype: real }), flat(real, y)), convolution(x, y));
});
