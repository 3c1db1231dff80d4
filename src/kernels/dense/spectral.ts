// Kernels of the dense eigenvalue and singular value decompositions.
import type { Profile } from '../../context/profile';
import { dtypes, isDouble, realOf, type DType } from '../../dtype';
import { arithmetic, literal } from '../arithmetic';
import { defineKernel, input, output } from '../kernel';
import { forEach } from '../map';
import { reduceGroup } from '../reduce';
import { meet, sweep, SWEEP_BATCH } from './sweep';

/**
 * One group overwrites `x` with the v for which I - v·vᴴ takes x to `image`·e₁, and copies v to `kept`. The matrix has been
 * scaled, so a tiny x is far below its rounding error, and any reflector will do for that.
 */
export const reflectorKernel = defineKernel('reflector', (profile, dtype: DType) => ({
  parameters: { x: output(dtype), kept: output(dtype), image: output(dtype), count: 'int64' },
  prelude: `
    ${arithmetic(dtype)}
    #define TINY ${literal(dtype, isDouble(dtype) ? 1e-140 : 1e-13)}`,
  body: `
    const element head = x[0];
    real squares = 0;
    ${sweep(profile, ['0', 'count'], { value: 'x[i]' }, 'squares += squared(value);')}
    ${reduceGroup(profile, [{ name: 'squares', dtype: realOf(dtype), reducer: 'sum' }])}
    ${meet(profile, 'GLOBAL')}
    const real norm = sqrt(squares), size = magnitude(head);
    const element phase = size > TINY * TINY ? head / size : from_real((real)1);
    const real scale = norm > TINY ? 1 / sqrt(norm * (norm + size)) : 0;
    const element tip = phase * (norm > TINY ? (norm + size) * scale : sqrt((real)2));
    ${sweep(profile, ['0', 'count'], { value: 'x[i]' }, 'kept[i] = x[i] = i == 0 ? tip : scale * value;')}
    if (lane == 0) image[0] = -phase * norm;`,
}));

/** A matrix that takes rotations is stored in strips of this many rows, each of them column-major. */
export const stripRows = ({ style }: Profile): number => (style === 'cpu' ? 16 : 32);

/**
 * A group applies sweeps of plane rotations to one strip. Each sweep has a first column and a length in `sweeps`, and
 * each rotation a cosine and a sine in `turns`. The column that two rotations share stays in a register.
 */
export const rotateKernel = defineKernel('rotate_columns', (profile, dtype: DType) => {
  const isCpu = profile.style === 'cpu';
  const rows = stripRows(profile);
  const batch = isCpu ? 1 : SWEEP_BATCH;
  return {
    parameters: {
      strips: output(dtype),
      columns: 'int64',
      sweeps: input('int32'),
      sweep_count: 'int32',
      turns: input(dtype),
    },
    groupSize: Math.min(rows, profile.groupSize),
    prelude: `
      ${arithmetic(dtype)}
      typedef ${dtypes[dtype].c}${isCpu ? rows : ''} piece;
      #define PIECES ${isCpu ? 1 : rows}
      #define BATCH ${batch}`,
    body: `
      for (uint row = lane; row < PIECES; row += GROUP_SIZE) {
        global piece* const strip = (global piece*)strips + group * columns * PIECES + row;
        global const real* turn = turns;
        for (int index = 0; index < sweep_count; index++) {
          global piece* column = strip + sweeps[2 * index] * PIECES;
          piece carried = *column;
          int left = sweeps[2 * index + 1];
          for (; left >= BATCH; left -= BATCH) {
            ${rotations('BATCH')}
          }
          for (; left > 0; left--) {
            ${rotations('1')}
          }
          *column = carried;
        }
      }`,
  };
});

/** All loads come before the first store, so that they are in flight together. */
const rotations = (count: string): string => `
  piece next[${count}];
  real c[${count}], s[${count}];
  #pragma unroll
  for (int k = 0; k < ${count}; k++) {
    next[k] = column[(k + 1) * PIECES];
    c[k] = turn[2 * k];
    s[k] = turn[2 * k + 1];
  }
  #pragma unroll
  for (int k = 0; k < ${count}; k++) {
    column[k * PIECES] = c[k] * carried + s[k] * next[k];
    carried = c[k] * next[k] - s[k] * carried;
  }
  column += ${count} * PIECES;
  turn += 2 * ${count};`;

/** Fills the corner of a row-major matrix with the strips' columns in a given order, times row phases and column signs. */
export const unpackStripsKernel = defineKernel('unpack_strips', (profile, dtype: DType) => ({
  parameters: {
    strips: input(realOf(dtype)),
    columns: 'int64',
    order: input('int32'),
    signs: input('int32'),
    phases: input(dtype),
    target: output(dtype),
    pitch: 'int64',
    size: 'int64',
  },
  prelude: `#define ROWS ${stripRows(profile)}`,
  body: forEach(
    profile,
    'size * size',
    `const long row = i / size, column = i % size;
    const long source = (row / ROWS * columns + order[column]) * ROWS + row % ROWS;
    target[row * pitch + column] = phases[row] * (signs[column] * strips[source]);`,
    { vectorize: false, unroll: 1 },
  ),
}));

/** How many eigenvalues a work-item bisects at once. */
export const bisectionLanes = ({ style }: Profile): number => (style === 'cpu' ? 16 : 1);

/**
 * Halves the intervals that begin at `lows`, which hold the eigenvalues from number `start` onwards. As many eigenvalues
 * lie below x as T - x has negative pivots. `entries` holds the diagonal of T, a zero, and the off-diagonal.
 */
export const bisectionKernel = defineKernel('bisect', (profile, dtype: DType) => {
  const lanes = bisectionLanes(profile);
  const width = lanes > 1 ? lanes : '';
  return {
    parameters: {
      entries: input(dtype),
      size: 'int64',
      lows: output(dtype),
      pieces: 'int64',
      start: 'int64',
      half_width: dtype,
    },
    prelude: `
      ${arithmetic(dtype)}
      typedef ${dtypes[dtype].c}${width} piece;
      typedef ${isDouble(dtype) ? 'long' : 'int'}${width} counts;
      #define LEAST_PIVOT ${literal(dtype, isDouble(dtype) ? 1e-290 : 1e-30)}`,
    body: `
      for (long index = (long)group * GROUP_SIZE + lane; index < pieces; index += (long)groups * GROUP_SIZE) {
        global piece* const low = (global piece*)lows + index;
        const piece middle = *low + half_width;
        piece pivot = 1;
        counts below = 0;
        for (long i = 0; i < size; i++) {
          pivot = (entries[i] - middle) - squared(entries[size + i]) / pivot;
          pivot = fabs(pivot) < LEAST_PIVOT ? (piece)LEAST_PIVOT : pivot;
          below += pivot < (real)0 ? (counts)1 : (counts)0;
        }
        const counts wanted = (counts)(start + index * ${lanes}) + (counts)(${[...Array(lanes).keys()].join(', ')});
        *low = below <= wanted ? middle : *low;
      }`,
  };
});
