// Restores a scan line of a bar code from a blurred and noisy reading, with a Toeplitz operator and no stored matrix.
// Usage: node examples/deblur.js [SAMPLES]
const { blas, solve, toeplitz, Vector } = require('prater');

const SAMPLES_PER_BAR = 8;
const BLUR_WIDTH = 6;
const NOISE = 1e-3;
/** Tikhonov's weight, which keeps the noise from growing where the blur leaves little signal. */
const DAMPING = 1e-6;

async function main(samples = 2 ** 16) {
  const n = Number(samples);
  const bars = await Vector.random(Math.ceil(n / SAMPLES_PER_BAR), { seed: 1 }).read();
  const sharp = Float64Array.from({ length: n }, (_, i) => Math.round(bars[Math.floor(i / SAMPLES_PER_BAR)]));

  const gaussian = (k) => Math.exp(-0.5 * (k / BLUR_WIDTH) ** 2) / (BLUR_WIDTH * Math.sqrt(2 * Math.PI));
  const blur = toeplitz(Array.from({ length: n }, (_, k) => gaussian(k)));
  const reading = blur.matvec(sharp).add(Vector.random(n, { seed: 2 }).sub(0.5).mul(NOISE));

  // The blur is symmetric, so the normal equations are (B² + damping) x = B reading.
  const normal = {
    shape: blur.shape,
    dtype: blur.dtype,
    hermitian: true,
    recordable: true,
    apply(x, y) {
      blur.apply(x, y);
      blur.apply(y, y);
      blas.axpy(DAMPING, x, y);
    },
  };
  const { x, iterations } = await solve(normal, blur.matvec(reading), { rtol: 1e-5 });

  const misread = (line) =>
    bars.filter((bar, k) => line[Math.min(n - 1, (k + 0.5) * SAMPLES_PER_BAR)] > 0.5 !== bar >= 0.5).length;
  console.log(`Blurred: ${misread(await reading.read())} of ${bars.length} bars misread.`);
  console.log(`Restored in ${iterations} iterations: ${misread(await x.read())} misread.`);
}

main(...process.argv.slice(2));
