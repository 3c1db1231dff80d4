import { runSync } from '../../../src/task';
import { deviceDTypes, real, sized } from '../../support/device';
import * as host from '../../support/numbers';
import { download, tridiagonal, uploadMatrix } from '../../support/sparse';

const n = 700;
const hub = 3;

/** A path whose every node is also joined to one hub, so that one row is long. */
function wheel(dtype) {
  const matrix = tridiagonal(n);
  const spokes = host.randomValues(dtype, n, 2);
  for (let j = hub + 2; j < n; j++) matrix.entries.push([hub, j, spokes[j]], [j, hub, host.conj(spokes[j])]);
  return matrix;
}

describe.each(sized([real, deviceDTypes.at(-1)], [real]))('%s', (dtype) => {
  test('long and short rows get their diagonal and norm', () => {
    const matrix = wheel(dtype);
    const survey = runSync(uploadMatrix(dtype, matrix).data.rowStatistics());
    const norms = Array.from({ length: n }, () => [0, 0]);
    for (const [i, , [re, im]] of matrix.entries) norms[i][0] += Math.max(Math.abs(re), Math.abs(im));
    host.expectClose(download(survey.rowNorms), norms, (_, i) => 64 * host.epsilon(dtype) * norms[i][0]);
    expect(download(survey.diagonal)).toEqual(Array(n).fill([2, 0]));
    expect(survey).toMatchObject({ hasPositiveDiagonal: true, hasNegativeDiagonal: false });
    expect(survey.firstNotFinite).toBeUndefined();
  });

  test('a flaw in a long row is found', () => {
    const inspected = (...extra) => {
      const matrix = wheel(dtype);
      return uploadMatrix(dtype, { ...matrix, entries: [...matrix.entries, ...extra] }).data;
    };
    expect(runSync(inspected().isHermitian())).toBe(true);
    expect(runSync(inspected([hub, 0, [1, 0]]).isHermitian())).toBe(false);
    const withLoneEntry = (value) => runSync(inspected([90, 20, [value, 0]]).isHermitian());
    expect([1, 0].map(withLoneEntry)).toEqual([false, true]);
    expect(runSync(inspected([hub, n - 1, [NaN, 0]]).rowStatistics()).firstNotFinite).toBe(hub);
  });

  test.each([
    ['nothing', true, []],
    [
      'a pair',
      true,
      [
        [20, 90, [1, 0]],
        [90, 20, [1, 0]],
      ],
    ],
    ['a lone zero', true, [[20, 90, [0, 0]]]],
    ['a lone entry above', false, [[20, 90, [1, 0]]]],
    ['a lone entry below', false, [[90, 20, [1, 0]]]],
    [
      'entries that miss each other',
      false,
      [
        [20, 90, [1, 0]],
        [91, 21, [1, 0]],
      ],
    ],
    ['a changed value', false, [[20, 21, [1, 0]]]],
    ['an imaginary diagonal entry', dtype === real, [[20, 20, [0, 1]]]],
  ])('whether a matrix stored by diagonals is Hermitian with %s is %s', (_, expected, extra) => {
    const { shape, entries } = tridiagonal(n);
    const { data } = uploadMatrix(dtype, { shape, entries: [...entries, ...extra] }).toFormat('dia');
    expect([data.format, runSync(data.isHermitian())]).toEqual(['dia', expected]);
  });
});

test('a mesh is told from a shuffled one, and from a dominant diagonal', () => {
  const statistics = (change) => {
    const { shape, entries } = tridiagonal(101);
    const { data } = uploadMatrix(real, { shape, entries: entries.map(change) });
    const { balancedShare, leastIterations } = runSync(data.rowStatistics());
    return [Math.round(101 * balancedShare), leastIterations];
  };
  const between = (low, high) => ({ asymmetricMatch: (value) => value >= low && value <= high });
  // The condition numbers are 4200, 4200 and 5, and CG's bound is 9.5 times their roots.
  expect(statistics((entry) => entry)).toEqual([99, between(150, 620)]);
  expect(statistics(([i, j, value]) => [(40 * i) % 101, (40 * j) % 101, value])).toEqual([
    99,
    between(0, 10),
  ]);
  expect(statistics(([i, j]) => [i, j, [i === j ? 3 : -1, 0]])).toEqual([0, between(15, 25)]);
  expect(statistics(([i, j]) => [i, j, [i === j ? -1.9 : 1, 0]])).toEqual([0, between(150, 620)]);
});
