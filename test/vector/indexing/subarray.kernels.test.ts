import fc from 'fast-check';
import { Matrix, Vector } from '../../../src';
import { download, matrixKinds, matrixOf, range, vectorKinds, vectorOf } from '../../matrix/dense/views';
import { deviceDTypes, real, sized } from '../../support/device';
import { isSingle, plus } from '../../support/numbers';

const complex = deviceDTypes.at(-1);
const listOf = (extent) => fc.array(fc.nat(extent - 1), { maxLength: 12, size: 'max' });
const runs = { seed: 1, numRuns: sized(25, 3) };

/** One value after another, rounded as the device rounds. */
function scattered(dtype, mode, elements, places, values) {
  const result = [...elements];
  const rounded = (pair) => (isSingle(dtype) ? pair.map(Math.fround) : pair);
  places.forEach((place, k) => {
    result[place] = mode === 'addAt' ? rounded(plus(result[place], values[k])) : values[k];
  });
  return result;
}

test.each([complex, 'int8'])('%s vectors select, assign and add in any layout', (dtype) => {
  fc.assert(
    fc.property(vectorKinds, vectorKinds, listOf(7), (kind, valuesKind, indices) => {
      for (const mode of ['assignAt', 'addAt']) {
        const [x, elements] = vectorOf(kind, 7, dtype, 1);
        const [given, values] = vectorOf(valuesKind, indices.length, dtype, 2);
        expect(download(x.select(indices))).toEqual(indices.map((index) => elements[index]));
        expect(download(x[mode](indices, given))).toEqual(scattered(dtype, mode, elements, indices, values));
      }
    }),
    { ...runs, examples: [['packed', 'packed', []]] },
  );
});

test('matrices select, assign and add in any layout', () => {
  const [m, n] = [5, 6];
  const optional = (extent) => fc.option(listOf(extent), { nil: undefined, freq: 3 });
  fc.assert(
    fc.property(matrixKinds, matrixKinds, optional(m), optional(n), (kind, valuesKind, rows, columns) => {
      const [down, across] = [rows ?? range(m), columns ?? range(n)];
      const places = down.flatMap((i) => across.map((j) => i * n + j));
      for (const mode of ['assignAt', 'addAt']) {
        const [A, elements] = matrixOf(kind, m, n, real, 1);
        const [given, values] = matrixOf(valuesKind, down.length, across.length, real, 2);
        using selected = A.select({ rows, columns });
        expect(selected.shape).toEqual([down.length, across.length]);
        expect(download(selected)).toEqual(places.map((place) => elements[place]));
        A[mode]({ rows, columns }, given);
        expect(download(A)).toEqual(scattered(real, mode, elements, places, values));
      }
    }),
    {
      ...runs,
      examples: [
        ['row', 'column', [], [1]],
        ['column', 'row', [1, 1, 0], [2, 0, 2]],
      ],
    },
  );
});

test('a dozen repeats are added in the order given, across work-groups', () => {
  const [n, count] = sized([10_007, 70_001], [41, 301]);
  const indices = Int32Array.from({ length: count }, (_, k) => (k * k) % n);
  const [values, pairs] = vectorOf('packed', count, real, 3);
  for (const mode of ['assignAt', 'addAt']) {
    const [x, elements] = vectorOf('packed', n, real, 4);
    x[mode](Vector.from(indices), values);
    expect(download(x)).toEqual(scattered(real, mode, elements, indices, pairs));
  }
});

test('many repeats are assigned in the order given, and added so on a CPU and in one order elsewhere', () => {
  const [n, count] = sized([1000, 70_001], [10, 1501]);
  const indices = Int32Array.from({ length: count }, (_, k) => (k * k) % n);
  const list = Vector.from(indices);
  const [values, pairs] = vectorOf('packed', count, real, 3);
  const [, elements] = vectorOf('packed', n, real, 4);
  const run = (mode) => download(vectorOf('packed', n, real, 4)[0][mode](list, values));
  expect(run('assignAt')).toEqual(scattered(real, 'assignAt', elements, indices, pairs));

  const [sums, inOrder] = [run('addAt'), scattered(real, 'addAt', elements, indices, pairs)];
  expect(run('addAt')).toEqual(sums);
  if (list.context.profile.style === 'cpu') expect(sums).toEqual(inOrder);
  else sums.forEach(([sum], k) => expect(sum).toBeCloseTo(inOrder[k][0], isSingle(real) ? 2 : 10));
});

test.each(['rows', 'columns'])('frequent %s get all their values, whenever the list is used', (axis) => {
  const count = sized(5003, 400);
  const indices = Int32Array.from({ length: count }, (_, k) => (k % 7 === 0 ? k % 5 : 2));
  const list = Vector.from(indices);
  const lines = Array.from(indices, (_, k) => [k % 11, -k]);
  const sums = range(5).map((index) =>
    [0, 1].map((j) => lines.reduce((sum, line, k) => sum + (indices[k] === index ? line[j] : 0), 0)),
  );
  const turned = (A) => (axis === 'rows' ? A : A.T);
  for (const order of ['row', 'column', 'row']) {
    const A = Matrix.zeros(5, 2, { dtype: 'int32', order });
    turned(A).addAt({ [axis]: list }, turned(Matrix.from(lines, { dtype: 'int32' })));
    expect(range(5).map((index) => [...A.row(index).readSync()])).toEqual(sums);
  }
});

test('a list that was used before is read anew once it has been written', () => {
  const list = Vector.from([0, 1, 1, 2], { dtype: 'int32' });
  const counts = (view) => [...Vector.zeros(3, { dtype: 'int32' }).addAt(view, 1).readSync()];
  const halves = [list.slice(0, 2), list.slice(2)];
  const shift = list.context.record(() => list.assign(list.add(1)));
  const changes = [
    [() => list, [1, 1, 0, 0, 1, 1]],
    [() => list.write([2, 2, 0, 0]), [0, 0, 2, 2, 0, 0]],
    [() => halves[0].assign(1), [0, 2, 0, 2, 0, 0]],
    [() => shift.replay(), [0, 0, 2, 0, 2, 0]],
  ];
  for (const [change, expected] of changes) {
    change();
    for (let use = 0; use < 3; use++) expect(halves.flatMap(counts)).toEqual(expected);
  }
  expect(() => Vector.zeros(2, { dtype: real }).select(halves[0])).toThrow(/is 2/);
  shift.replay();
  expect(() => counts(halves[0])).toThrow(/is 3/);
});

test('a conjugated matrix is read and written as its elements', () => {
  const [A, elements] = matrixOf('adjoint', 2, 2, complex, 1);
  expect(download(A.select([1]))).toEqual(elements.slice(2));
  A.assignAt([0], Matrix.from([[{ re: 1, im: 2 }, 3]], { dtype: complex }));
  expect(A.getSync(0, 0)).toEqual({ re: 1, im: 2 });
});
