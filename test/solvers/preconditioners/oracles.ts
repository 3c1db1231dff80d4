// Textbook versions of the preconditioners, on dense rows of pairs [re, im].
import * as host from '../../support/numbers';
import { download, scattered, upload } from '../../support/sparse';

const { abs, conj, minus, over, plus, times } = host;
const ZERO = [0, 0];
export const range = (n) => Array.from({ length: n }, (_, i) => i);
const unit = (n, one) => range(n).map((i) => [Number(i === one), 0]);
const dot = (a, b) => a.reduce((total, value, k) => plus(total, times(value, b[k])), ZERO);
export const product = (A, x) => A.map((row) => dot(row, x));
export const transpose = (A) => A[0].map((_, j) => A.map((row) => row[j]));
export const adjoint = (A) => transpose(A).map((row) => row.map(conj));
export const masked = (A, keeps) => A.map((row, i) => row.map((value, j) => (keeps(i, j) ? value : ZERO)));
export const matmul = (A, B) => transpose(transpose(B).map((column) => product(A, column)));
export const columnsOf = (row) => range(row.length).filter((j) => abs(row[j]) > 0);

export function dense({ shape: [n], entries }) {
  const A = range(n).map(() => range(n).map(() => ZERO));
  for (const [i, j, value] of entries) A[i][j] = plus(A[i][j], value);
  return A;
}

/** Random, with a strong diagonal, and with one long row and one long column. */
export function sample(dtype, n, isHermitian, seed = 1) {
  const { shape, entries } = scattered(dtype, [n, n], (i) => (i === n - 3 || i === 2 ? n : 3), seed);
  const mirror = ([i, j, value]) => [j, i, conj(value)];
  const others = entries.filter(([i, j]) => i !== j);
  const all = isHermitian
    ? [...others, ...others.map(mirror)]
    : others.map((entry) => (entry[0] === 2 ? mirror(entry) : entry));
  const sums = range(n).map((row) =>
    all.reduce((total, [i, , value]) => total + (i === row ? abs(value) : 0), 1),
  );
  const imaginary = !isHermitian && host.isComplex(dtype) ? 1 : 0;
  return { shape, entries: [...all, ...sums.map((sum, i) => [i, i, [Math.ceil(sum), imaginary]])] };
}

export function solveDense(A, b) {
  const rows = A.map((row, i) => [...row, b[i]]);
  for (const k of range(b.length)) {
    const pivotRow = rows[k].map((value) => over(value, rows[k][k]));
    rows.forEach(
      (row, i) =>
        (rows[i] = i === k ? pivotRow : row.map((value, j) => minus(value, times(row[k], pivotRow[j])))),
    );
  }
  return rows.map((row) => row.at(-1));
}

/** Eliminates column by column, and drops all fill. */
export function incompleteLU(A) {
  const F = A.map((row) => [...row]);
  for (const k of range(A.length)) {
    for (const i of range(A.length).filter((i) => i > k && abs(A[i][k]) > 0)) {
      F[i][k] = over(F[i][k], F[k][k]);
      for (const j of columnsOf(A[i]).filter((j) => j > k)) F[i][j] = minus(F[i][j], times(F[i][k], F[k][j]));
    }
  }
  const L = F.map((row, i) => row.map((value, j) => (j < i ? value : [Number(i === j), 0])));
  return matmul(
    L,
    masked(F, (i, j) => j >= i),
  );
}

const spread = (n, J, values) => range(n).map((j) => values[J.indexOf(j)] ?? ZERO);

/** The inverse that minimizes ‖I − MA‖ with `columnsFor(i)` in row i. */
export const leastSquaresInverse = (A, columnsFor) =>
  range(A.length).map((i) => {
    const J = columnsFor(i);
    const B = transpose(J.map((j) => A[j]));
    return spread(A.length, J, solveDense(matmul(adjoint(B), B), product(adjoint(B), unit(A.length, i))));
  });

/** GᴴG, where G·A is zero at the entries of G off the diagonal, and G·A·Gᴴ has a unit diagonal. */
export function factoredInverse(A, columnsFor) {
  const G = range(A.length).map((i) => {
    const J = columnsFor(i);
    const row = spread(
      A.length,
      J,
      solveDense(
        J.map((c) => J.map((r) => A[r][c])),
        unit(J.length, J.indexOf(i)),
      ),
    );
    const length = Math.sqrt(dot(row, product(A, row.map(conj)))[0]);
    return row.map((value) => over(value, [length, 0]));
  });
  return matmul(adjoint(G), G);
}

export function applied(M, x) {
  const y = upload(M.dtype, x);
  M.apply(y, y);
  return download(y);
}

/** Checks an operator on a random vector, against `oracle(x)`. */
export function expectAction(M, oracle) {
  const x = host.randomValues(M.dtype, M.shape[0], 9);
  host.expectClose(applied(M, x), oracle(x), 100 * host.epsilon(M.dtype));
}
