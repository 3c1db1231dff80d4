import { gallery, Vector } from '../../src';
import { real } from '../support/device';
import { expectClose, epsilon, failure } from '../support/numbers';
import { canonical, downloadMatrix, expectMatrix } from '../support/sparse';

const options = { dtype: real };
const cross = (lists) =>
  lists.reduce((tuples, list) => list.flatMap((x) => tuples.map((t) => [...t, x])), [[]]);
const range = (count, first = 0) => Array.from({ length: count }, (_, k) => first + k);
const nodeAt = (grid, at) =>
  at.every((x, axis) => x >= 0 && x < grid[axis])
    ? at.reduceRight((n, x, axis) => n * grid[axis] + x, 0)
    : -1;

function transport(grid, coefficient, anisotropy, velocity) {
  const nodes = cross(grid.map((side) => range(side)));
  const entries = nodes.flatMap((at, i) =>
    cross([range(grid.length), [-1, 1]]).flatMap(([axis, side]) => {
      const beside = at.with(axis, at[axis] + side);
      const j = nodeAt(grid, beside);
      const mean = 2 / (1 / coefficient(...at) + 1 / coefficient(...(j < 0 ? at : beside)));
      const flux = anisotropy[axis] * mean + Math.max(0, -side * velocity[axis](...at));
      return [[i, i, [flux, 0]], ...(j < 0 ? [] : [[i, j, [-flux, 0]]])];
    }),
  );
  return { shape: [nodes.length, nodes.length], entries };
}

test.each([[[1]], [[5]], [[3, 1]], [[2, 2]], [[3, 4, 5]]])('the Laplacian on %j is exact', (grid) => {
  const expected = transport(
    grid,
    () => 1,
    [1, 1, 1],
    Array(3).fill(() => 0),
  );
  expect(downloadMatrix(gallery.poisson(grid, options))).toEqual(canonical(expected));
});

test('convection and diffusion, with fields of every kind', () => {
  const grid = [4, 3, 5];
  const coefficient = (x, y, z) => 10 ** ((x + 2 * y + z) % 5);
  const listed = range(60).map((node) => (node % 4) - 2);
  const anisotropy = [1, 0.125, 3];
  const velocity = [Vector.from(listed, options), listed.map((x) => -x), -7];
  expectMatrix(
    gallery.convectionDiffusion(grid, { ...options, coefficient, anisotropy, velocity }),
    transport(grid, coefficient, anisotropy, [(x) => x - 2, (x) => 2 - x, () => -7]),
  );
  const { entries } = downloadMatrix(gallery.diffusion(grid, { ...options, coefficient, anisotropy }));
  expect(canonical({ entries: entries.map(([i, j, value]) => [j, i, value]) }).entries).toEqual(entries);
});

/** Assembled element by element, by Gauss quadrature of the strain energy. */
function stiffness(grid, lambda, mu) {
  const axes = range(grid.length);
  const corners = cross(axes.map(() => [0, 1]));
  const points = cross(axes.map(() => [-1, 1].map((sign) => 0.5 + sign / Math.sqrt(12))));
  const gradient = (corner, point) =>
    axes.map((a) => corner.reduce((p, c, b) => p * (a === b ? 2 * c - 1 : c ? point[b] : 1 - point[b]), 1));
  const elements = cross(grid.map((side, axis) => (axis === 0 ? range(side, -1) : range(side - 1))));
  const entries = cross([elements, corners, corners, points]).flatMap(([origin, p, q, point]) => {
    const [i, j] = [p, q].map((corner) =>
      nodeAt(
        grid,
        origin.map((x, axis) => x + corner[axis]),
      ),
    );
    const [g, h] = [p, q].map((corner) => gradient(corner, point));
    const dot = axes.reduce((sum, a) => sum + g[a] * h[a], 0);
    return (i < 0 || j < 0 ? [] : cross([axes, axes])).map(([a, b]) => [
      i * axes.length + a,
      j * axes.length + b,
      [(lambda * g[a] * h[b] + mu * (g[b] * h[a] + (a === b ? dot : 0))) / points.length, 0],
    ]);
  });
  return { shape: Array(2).fill(grid.reduce((a, b) => a * b, axes.length)), entries };
}

test.each([[[3, 4]], [[3, 2, 3]]])('elasticity on %j, and its rigid-body modes', (grid) => {
  const A = gallery.elasticity(grid, { ...options, youngModulus: 2.5, poissonRatio: 0.25 });
  expectMatrix(A, stiffness(grid, 1, 1));

  const modes = gallery.rigidBodyModes(grid, options);
  expect(modes.shape).toEqual([A.shape[0], grid.length === 2 ? 3 : 6]);
  const columns = range(modes.shape[1]).map((mode) => modes.column(mode));
  for (const mode of columns) {
    expect(columns.map((other) => mode.dot(other) !== 0)).toEqual(columns.map((other) => other === mode));
    const forces = [...A.matvec(mode).readSync()];
    const free = forces.filter((_, i) => Math.floor(i / grid.length) % grid[0] > 0);
    expectClose(
      free.map((force) => [force, 0]),
      free.map(() => [0, 0]),
      100 * epsilon(real),
    );
  }
});

test.each([
  ['poisson', [], {}, 'ShapeError', /grid/],
  ['poisson', [2000, 2000, 500], {}, 'ShapeError', /entries/],
  ['poisson', [4], { coefficient: 2 }, 'ArgumentError', /coefficient/],
  ['diffusion', [4], { coefficient: [1, 1, 0, 1] }, 'ArgumentError', /coefficient.*got 0/],
  ['diffusion', [4], { coefficient: [1, 1] }, 'ShapeError', /4 nodes/],
  ['diffusion', [4, 4], { anisotropy: [1] }, 'ShapeError', /2 axes/],
  ['convectionDiffusion', [4], { velocity: [() => NaN] }, 'ArgumentError', /velocity/],
  ['elasticity', [4, 4], { poissonRatio: 0.5 }, 'ArgumentError', /poissonRatio/],
  ['elasticity', [4, 1], {}, 'ArgumentError', /at least 2/],
])('%s refuses %j with %j', (name, grid, given, error, message) => {
  expect(() => gallery[name](grid, { ...options, ...given })).toThrow(failure(error, message));
});
