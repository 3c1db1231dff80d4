// Kernels of the LU factorization, on column-major storage whose columns are `pitch` apart.
import { realOf, type DType } from '../../dtype';
import { arithmetic } from '../arithmetic';
import { defineKernel, input, output } from '../kernel';
import { forEach } from '../map';
import { reduceGroup } from '../reduce';
import { meet, sweep } from './sweep';

/**
 * Factors the panel of `width` columns whose corner is diagonal element `start`. A step brings each column from its own
 * onwards up to date with the step before, and finds its own column's pivot. A GPU takes one step for each launch, with
 * a group for each column; a CPU takes them all. Columns left of a step still lack its row swap.
 */
export const luPanelKernel = defineKernel('lu_panel', (profile, dtype: DType) => {
  const compete = (value: string): string =>
    `if (peak(${value}) > best) { best = peak(${value}); best_row = i; }`;
  const onGpu = profile.style === 'gpu';
  const update = sweep(
    profile,
    ['step', 'rows'],
    { old: 'column[i]', multiplier: 'multipliers[i]' },
    `const element value = (i == swapped ? displaced : old) - multiply(multiplier, upper);
    column[i] = value;
    ${onGpu ? compete('value') : ''}`,
  );
  const search = sweep(profile, ['step', 'rows'], { value: 'column[i]' }, compete('value'), {
    vectorize: false,
  });
  const scale = sweep(
    profile,
    ['step + 1', 'rows'],
    { old: 'column[i]' },
    'column[i] = divide(i == chosen ? head : old, divisor);',
  );
  // Every group goes through the barriers of the search, as some compilers mishandle a barrier under a condition.
  const step = `
    global element* const column = a + own * pitch;
    const int last = max(step - 1, start), swapped = step > start ? pivots[last] : last;
    global const element* const multipliers = a + last * pitch;
    const element upper = column[swapped], displaced = column[last];
    real best = -1;
    int best_row = step;
    ${meet(profile, 'GLOBAL')}
    if (step > start) {
      if (lane == 0) column[last] = upper;
      ${update}
    }
    if (${onGpu ? 'step == start' : 'own == step'}) {
      ${search}
    }
    real greatest = best;
    ${reduceGroup(profile, [{ name: 'greatest', dtype: realOf(dtype), reducer: 'max' }])}
    int chosen = best == greatest ? best_row : rows;
    ${meet(profile, 'GLOBAL')}
    ${reduceGroup(profile, [{ name: 'chosen', dtype: 'int32', reducer: 'min' }])}
    const element pivot = column[chosen], head = column[step];
    const element divisor = greatest > 0 ? pivot : from_real((real)1);
    ${meet(profile, 'GLOBAL')}
    if (own == step) {
      if (lane == 0) {
        pivots[step] = chosen;
        column[step] = pivot;
      }
      ${scale}
    }`;
  return {
    parameters: {
      a: output(dtype),
      pivots: output('int32'),
      pitch: 'int64',
      rows: 'int32',
      start: 'int32',
      // The step to take on a GPU, and the panel's end on a CPU.
      limit: 'int32',
    },
    prelude: arithmetic(dtype),
    body: onGpu
      ? `const int step = limit, own = step + group;\n${step}`
      : `for (int step = start; step < limit; step++) {
          for (int own = step; own < limit; own++) {
            ${step}
          }
        }`,
  };
});

/**
 * Does the row swaps of steps `start` to `end` in `count` columns from `left`. Of those steps' own columns, it skips
 * all if they are `settled`, and else does only the later steps' swaps.
 */
export const swapRowsKernel = defineKernel('swap_rows', (profile, dtype: DType) => ({
  groupSize: Math.min(32, profile.groupSize),
  parameters: {
    a: output(dtype),
    pivots: input('int32'),
    pitch: 'int64',
    left: 'int32',
    count: 'int32',
    start: 'int32',
    end: 'int32',
    settled: 'int32',
  },
  prelude: arithmetic(dtype),
  body: forEach(
    profile,
    'count',
    `const int own = left + i;
    global element* const column = a + own * pitch;
    for (int step = own < start || own >= end ? start : settled ? end : own + 1; step < end; step++) {
      const int other = pivots[step];
      const element upper = column[other], lower = column[step];
      column[step] = upper;
      column[other] = lower;
    }`,
    { unroll: 1, vectorize: false },
  ),
}));

/** Row `r` of the packed, row-major `y` becomes row `order[r]` of `x`. */
export const gatherRowsKernel = defineKernel('gather_rows', (profile, dtype: DType) => ({
  parameters: {
    x: input(dtype),
    x_row: 'int64',
    x_column: 'int64',
    order: input('int32'),
    y: output(dtype),
    width: 'int64',
    count: 'int64',
  },
  body: forEach(profile, 'count', 'y[i] = x[order[i / width] * x_row + i % width * x_column];', {
    vectorize: false,
  }),
}));
