// The inputs of the transforms suite, and its results by their definitions.
const { Random } = require('./random');

const SAMPLES = 5;

// Number i of an operand is the pattern's at i + 1000·operand, so no peer needs large files.
const pattern = new Random(1).array(10007, -0.5, 0.5);
const operand = (index) => (i) => pattern[(i + 1000 * index) % pattern.length];
const [x, y, z] = [0, 1, 2].map(operand);

/** The middles of equal parts. */
const sampled = (length) =>
  Array.from({ length: SAMPLES }, (_, k) => Math.floor(((2 * k + 1) * length) / (2 * SAMPLES)));

function sumOver(start, end, term) {
  let total = 0;
  for (let j = start; j < end; j++) total += term(j);
  return total;
}

function root(power, order) {
  const angle = (-2 * Math.PI * (power % order)) / order;
  return [Math.cos(angle), Math.sin(angle)];
}

/**
 * The sum of the numbers from `first` to `end`, in rows of `width`. Each is multiplied by a root for its row
 * and one for its column, so that few sines are needed.
 */
function twiddledSum({ first, end, width, parts }, rowRoot, columnRoot) {
  const roots = Float64Array.from(Array.from({ length: width }, (_, j) => columnRoot(j)).flat());
  const total = [0, 0];
  for (let start = first, row = 0; start < end; start += width, row++) {
    let [re, im] = [0, 0];
    for (let j = 0; j < Math.min(width, end - start); j++) {
      const a = x(parts * (start + j));
      const b = parts === 2 ? x(2 * (start + j) + 1) : 0;
      re += a * roots[2 * j] - b * roots[2 * j + 1];
      im += a * roots[2 * j + 1] + b * roots[2 * j];
    }
    const [cos, sin] = rowRoot(row);
    total[0] += re * cos - im * sin;
    total[1] += re * sin + im * cos;
  }
  return total;
}

function rowTransforms(m, n, parts) {
  const terms = parts === 2 ? n : Math.floor(n / 2) + 1;
  const width = Math.ceil(Math.sqrt(n));
  return sampled(m * terms).flatMap((at) => {
    const [first, k] = [Math.floor(at / terms) * n, at % terms];
    const line = { first, end: first + n, width, parts };
    return twiddledSum(
      line,
      (i) => root(i * width * k, n),
      (j) => root(j * k, n),
    );
  });
}

const planeTransform = (m, n) =>
  sampled(m * n).flatMap((at) =>
    twiddledSum(
      { first: 0, end: m * n, width: n, parts: 2 },
      (i) => root(i * Math.floor(at / n), m),
      (j) => root(j * (at % n), n),
    ),
  );

const product = (m, n, entry) => sampled(m).map((i) => sumOver(0, n, (j) => entry(i, j) * x(j)));

const definitions = {
  fft: (m, n) => rowTransforms(m, n, 2),
  rfft: (m, n) => rowTransforms(m, n, 1),
  fft2: planeTransform,
  convolve: (m, n) =>
    sampled(m + n - 1).map((i) =>
      sumOver(Math.max(0, i - m + 1), Math.min(n, i + 1), (j) => y(j) * x(i - j)),
    ),
  circulant: (_, n) => product(n, n, (i, j) => y((i - j + n) % n)),
  toeplitz: (_, n) => product(n, n, (i, j) => (i >= j ? y(i - j) : z(j - i))),
  hankel: (_, n) => product(n, n, (i, j) => (i + j < n ? y(i + j) : z(i + j - n + 1))),
  // The nodes are just under 1, so that no power underflows.
  vandermonde: (m, n) => product(m, n, (i, j) => (0.995 + y(i) / 100) ** j),
};

/** The elements of a result that peers report, with complex ones as pairs. */
const expectedSamples = ({ operation, m, n }) => definitions[operation](m, n);

/** ‖A − WH‖ / ‖A‖ for W followed by H, where A is the product of the squares of operands 0 and 1, each raised by ½. */
function factorError({ m, n, k }, factors) {
  if (!factors.every((value) => value >= 0)) return Infinity;
  const squares = (length, at) => Float64Array.from({ length }, (_, i) => (at(i) + 0.5) ** 2);
  const [left, right] = [squares(m * k, x), squares(k * n, y)];
  let [misfit, size] = [0, 0];
  for (let i = 0; i < m; i++) {
    for (let j = 0; j < n; j++) {
      let entry = 0;
      let fit = 0;
      for (let p = 0; p < k; p++) {
        entry += left[i * k + p] * right[p * n + j];
        fit += factors[i * k + p] * factors[m * k + p * n + j];
      }
      misfit += (entry - fit) ** 2;
      size += entry ** 2;
    }
  }
  return Math.sqrt(misfit / size);
}

module.exports = { SAMPLES, expectedSamples, factorError, pattern, sampled };
