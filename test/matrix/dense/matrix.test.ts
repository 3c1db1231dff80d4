import { Matrix } from '../../../src';

test('A.H conjugates what is read and what is written', () => {
  const A = Matrix.from([
    [
      { re: 1, im: 2 },
      { re: 3, im: 4 },
    ],
    [5, 6],
  ]);
  expect([...A.H.readSync()]).toEqual([1, -2, 5, -0, 3, -4, 6, -0]);
  A.H.row(1).assign({ re: 7, im: 8 });
  expect([...A.H.H.readSync()]).toEqual([1, 2, 7, -8, 5, 0, 7, -8]);
});

test('a row-major and a column-major matrix add up', () => {
  const sum = Matrix.from([
    [1, 2],
    [3, 4],
  ]).add(Matrix.from([1, 3, 2, 4], { shape: [2, 2], order: 'column' }));
  expect([...sum.readSync()]).toEqual([2, 4, 6, 8]);
});
