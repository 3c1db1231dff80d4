import fc from 'fast-check';
import { diagonalizingBidiagonal } from '../../../../src/solvers/spectral/host/bidiagonal';
import { runSync } from '../../../../src/task';

function identity(size) {
  const columns = Array.from({ length: size }, (_, j) =>
    Array.from({ length: size }, (_, i) => Number(i === j)),
  );
  const rotate = (j, c, s) => {
    const [x, y] = columns.slice(j);
    columns[j] = x.map((_, i) => c * x[i] + s * y[i]);
    columns[j + 1] = x.map((_, i) => c * y[i] - s * x[i]);
  };
  return { columns, rotate };
}

test('converges and is backward stable, with zeros and entries of wildly different sizes', () => {
  const entry = fc.oneof(
    fc.integer({ min: -2, max: 2 }),
    fc.integer({ min: -400, max: 10 }).map((exponent) => 1.25 ** exponent),
  );
  const property = fc.property(fc.array(fc.tuple(entry, entry), { minLength: 1, maxLength: 12 }), (rows) => {
    const size = rows.length;
    const [d, e] = [
      Float64Array.from(rows, (row) => row[0]),
      Float64Array.from(rows.slice(0, -1), (row) => row[1]),
    ];
    const [u, v] = [identity(size), identity(size)];
    runSync(diagonalizingBidiagonal(d, e, u, v));
    const errors = rows.flatMap((row, i) =>
      rows.map((_, j) =>
        d.reduce((rest, value, k) => rest - u.columns[k][i] * value * v.columns[k][j], row[j - i] ?? 0),
      ),
    );
    expect(Math.max(...errors.map(Math.abs))).toBeLessThanOrEqual(
      8 * size * Number.EPSILON * Math.max(...d.map(Math.abs)),
    );
  });
  fc.assert(property, { seed: 1, numRuns: 1000 });
});
