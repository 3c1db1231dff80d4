import { printMarket } from '../../../src/files/market/print';
import { fuzzing } from '../../robustness/fuzzing';
import { randomSource } from '../../support/numbers';

const next = randomSource(fuzzing(1).seed);
const uniform = () => next() + next() * 2 ** -32;
const whole = (limit) => Math.floor(next() * limit);
const nudged = (value) => value * (1 + (whole(5) - 2) * 2 ** -52);

test.each([
  ['of any size', () => (uniform() - 0.5) * 2 ** (whole(2098) - 1074)],
  ['of everyday sizes', () => (uniform() - 0.5) * 10 ** (whole(32) - 12)],
  [
    'of few digits, and their neighbours',
    () => nudged(Number((uniform() * 10 ** (whole(32) - 12)).toPrecision(1 + whole(16)))),
  ],
  ['near powers of ten', () => nudged(Number(`1e${whole(600) - 300}`))],
  ['near powers of two', () => nudged(2 ** (whole(200) - 100))],
  ['of few bits', () => whole(2 ** whole(32)) * 2 ** (whole(70) - 50)],
])('numbers %s are printed as String prints them', (_, draw) => {
  const values = Float64Array.from({ length: fuzzing(20_000).numRuns }, () => draw() || 1);
  const text = Buffer.concat([...printMarket({ shape: [values.length, 1], dtype: 'float64', values })]);
  const lines = String(text).split('\n').slice(2, -1);
  expect(lines).toHaveLength(values.length);
  expect(
    lines.flatMap((line, k) => (line === String(values[k]) ? [] : [[line, values[k]]])).slice(0, 5),
  ).toEqual([]);
});
