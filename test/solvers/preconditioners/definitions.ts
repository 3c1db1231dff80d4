// Compares each preconditioner with its definition.
import {
  blockIlu,
  blockJacobi,
  chowPatelIc,
  chowPatelIlu,
  fspai,
  ic0,
  ilu0,
  ilut,
  rowScaling,
  spai,
} from '../../../src';
import * as host from '../../support/numbers';
import { uploadMatrix } from '../../support/sparse';
import * as oracle from './oracles';

const n = 37;
const { columnsOf, masked } = oracle;
const inverseOf = (A) => (x) => oracle.solveDense(A, x);
const productWith = (M) => (x) => oracle.product(M, x);
const inBlocks = (A, size) => masked(A, (i, j) => Math.floor(i / size) === Math.floor(j / size));
const exactly = { sweeps: n, jacobiIterations: n };
const shifted = (A, shift) =>
  A.map((row, i) => row.map((value, j) => (i === j ? host.times(value, [1 + shift, 0]) : value)));

const general = [
  ['rowScaling', rowScaling, {}, (A) => (x) => x.map((value, i) => host.over(value, [host.norm(A[i]), 0]))],
  ['blockJacobi', blockJacobi, { blockSize: 5 }, (A) => inverseOf(inBlocks(A, 5))],
  ['ilu0', ilu0, {}, (A) => inverseOf(oracle.incompleteLU(A))],
  ['blockIlu', blockIlu, { blockSize: 15 }, (A) => inverseOf(oracle.incompleteLU(inBlocks(A, 15)))],
  ['chowPatelIlu', chowPatelIlu, exactly, (A) => inverseOf(oracle.incompleteLU(A))],
  ['ilut', ilut, { dropTolerance: 0, fillFactor: n }, inverseOf],
  ['spai', spai, {}, (A) => productWith(oracle.leastSquaresInverse(A, (i) => columnsOf(A[i])))],
];

const hermitian = [
  ['ic0', ic0, { shift: 0.25 }, (A) => inverseOf(oracle.incompleteLU(shifted(A, 0.25)))],
  ['chowPatelIc', chowPatelIc, exactly, (A) => inverseOf(oracle.incompleteLU(A))],
  [
    'fspai',
    fspai,
    {},
    (A) => productWith(oracle.factoredInverse(A, (i) => columnsOf(A[i]).filter((j) => j <= i))),
  ],
];

export function testDefinitions(dtype) {
  test.each([...general, ...hermitian])(
    `%s in ${dtype}, set up and refreshed`,
    (name, make, options, define) => {
      const matrix = oracle.sample(
        dtype,
        n,
        hermitian.some(([other]) => other === name),
      );
      using A = uploadMatrix(dtype, matrix);
      using M = make(A, options);
      oracle.expectAction(M, define(oracle.dense(matrix)));

      const entries = matrix.entries.map(([i, j, value]) => [
        i,
        j,
        host.times(value, [i === j ? 1.5 : -0.5, 0]),
      ]);
      A.setValues(
        host.flat(
          dtype,
          entries.map(([, , value]) => value),
        ),
      );
      oracle.expectAction(M, define(oracle.dense({ ...matrix, entries })));
    },
  );
}
