import { convolve, fft, ifft, irfft, Matrix, rfft, Vector } from '../../src';
import { real } from '../support/device';
import { convolution, dft, expectNear } from '../support/fourier';
import { flat, randomValues } from '../support/numbers';

const dtype = real === 'float64' ? 'complex128' : 'complex64';

test.each([105, 34, 131])('length %i transforms both ways', (n) => {
  const values = randomValues(dtype, n, n);
  const x = Vector.from(flat(dtype, values), { dtype });
  expectNear(fft(x), dft(values));
  expectNear(ifft(x), dft(values, 1, 1 / n));
});

test('long columns transform in two stages', () => {
  const values = randomValues(dtype, 1050, 1);
  const doubled = (terms) => terms.flatMap((term) => [term, term]);
  const A = Matrix.from(flat(dtype, doubled(values)), { dtype, shape: [1050, 2] });
  expectNear(fft(A, { axis: 0 }), doubled(dft(values)));
});

test('a long real vector transforms in pairs', () => {
  const n = 8400;
  const angle = (k) => (2 * Math.PI * ((123 * k) % n)) / n;
  const spectrum = rfft(Vector.unit(n, 123, { dtype: real }));
  expectNear(
    irfft(spectrum),
    Array.from({ length: n }, (_, k) => [Number(k === 123), 0]),
  );
  expectNear(
    spectrum,
    Array.from({ length: n / 2 + 1 }, (_, k) => [Math.cos(angle(k)), -Math.sin(angle(k))]),
  );
});

test.each([5, 70])('a filter of %i weights convolves', (taps) => {
  const [x, y] = [150, taps].map((n) => randomValues(real, n, n));
  expectNear(convolve(Vector.from(flat(real, x), { dtype: real }), flat(real, y)), convolution(x, y));
});
