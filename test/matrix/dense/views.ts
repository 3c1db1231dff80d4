// Device views in every arrangement, with host copies of their elements as pairs.
import fc from 'fast-check';
import { Matrix, Vector } from '../../../src';
import * as host from '../../support/numbers';

export const extents = fc.oneof(fc.constantFrom(0, 1, 2, 3, 7, 8, 31, 32, 33, 65, 131), fc.nat(40));

export const value = (dtype, [re, im]) => (host.isComplex(dtype) ? { re, im } : re);
export const download = (array) => host.pairs(array.dtype, array.readSync());
export const total = (values) => values.reduce(host.plus, [0, 0]);
export const range = (length) => Array.from({ length }, (_, i) => i);

// Gaps hold NaN, so that reading one spoils the result.
const spoilt = (m, n, dtype, order = 'row') =>
  Matrix.full(m, n, dtype.includes('int') ? 99 : NaN, { dtype, order });

const matrixMakers = {
  row: (m, n, dtype) => spoilt(m, n, dtype),
  column: (m, n, dtype) => spoilt(m, n, dtype, 'column'),
  block: (m, n, dtype) => spoilt(m + 2, n + 3, dtype).slice([1, m + 1], [2, n + 2]),
  adjoint: (m, n, dtype) => spoilt(n + 1, m + 1, dtype).slice([1], [1]).H,
  stepped: (m, n, dtype) => spoilt(2 * m, 3 * n, dtype).slice([undefined, undefined, -2], [1, undefined, 3]),
};

const vectorMakers = {
  packed: (n, dtype) => Vector.zeros(n, { dtype }),
  reversed: (n, dtype) => spoilt(n, 2, dtype).column(1).slice(undefined, undefined, -1),
  conjugated: (n, dtype) => spoilt(2, n, dtype).H.column(1),
};

export const matrixKinds = fc.constantFrom(...Object.keys(matrixMakers));
export const vectorKinds = fc.constantFrom(...Object.keys(vectorMakers));

function draw(dtype, length, seed) {
  const values = host.randomValues(dtype, length, seed);
  return dtype.includes('int') ? values.map(([re]) => [Math.round(4 * Math.abs(re)), 0]) : values;
}

/** A matrix and its elements, row by row. */
export function matrixOf(kind, m, n, dtype, seed) {
  const values = draw(dtype, m * n, seed);
  return [matrixMakers[kind](m, n, dtype).write(host.flat(dtype, values)), values];
}

export function vectorOf(kind, n, dtype, seed) {
  const values = draw(dtype, n, seed);
  return [vectorMakers[kind](n, dtype).write(host.flat(dtype, values)), values];
}
