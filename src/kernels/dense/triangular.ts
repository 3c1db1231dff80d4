// Forward substitution in place, for the diagonal blocks of a triangular solve. An upper triangle comes reversed.
import { isEmulated, type Profile } from '../../context/profile';
import { isComplex, realOf, type DType } from '../../dtype';
import { arithmetic } from '../arithmetic';
import { defineKernel, input, output } from '../kernel';

/** The largest triangles that the two kernels take. */
export const SMALL_TRIANGLE = 32;
export const LARGE_TRIANGLE = 256;

const parametersFor = (dtype: DType) =>
  ({
    t: input(dtype),
    t_row: 'int64',
    t_column: 'int64',
    t_sign: realOf(dtype),
    is_unit: 'int32',
    size: 'int32',
    x: output(dtype),
    x_row: 'int64',
    x_column: 'int64',
    count: 'int64',
  }) as const;

const preludeFor = (dtype: DType): string => `
  ${arithmetic(dtype)}
  #define entry(i, j) (t[(i) * t_row + (j) * t_column]${isComplex(dtype) ? ' * (element)(1, t_sign)' : ''})`;

/** How many right-hand sides a group of `smallTriangleKernel` takes at a time, within any device's local memory. */
export const sidesPerRun = (dtype: DType): number => (isComplex(dtype) ? 16 : 32);

const sidesInWorkItems = (): string => {
  const forSides = (body: string): string => `
    #pragma unroll 4
    for (int at = lane; at < SIDE * RUN; at += GROUP_SIZE) {
      const int i = is_by_column ? at % SIDE : at / RUN, w = is_by_column ? at / SIDE : at % RUN;
      const bool is_inside = i < size && first + w < count;
      global element* const place = x + i * x_row + (first + w) * x_column;
      ${body}
    }
    barrier(CLK_LOCAL_MEM_FENCE);`;
  // Row j is divided in place only at the end, so that a step needs one barrier.
  return `
    #define ACROSS (GROUP_SIZE < RUN ? GROUP_SIZE : RUN)
    #define solved(i, w) (is_unit ? sides[i][w] : divide(sides[i][w], triangle[i][i]))
    const bool is_by_column = abs(x_row) < abs(x_column);
    ${forSides('sides[i][w] = is_inside ? *place : (element)0;')}
    for (int j = 0; j < size; j++) {
      for (int w = lane % ACROSS; w < RUN; w += ACROSS) {
        const element known = solved(j, w);
        for (int i = j + 1 + lane / ACROSS; i < size; i += GROUP_SIZE / ACROSS) sides[i][w] -= multiply(triangle[j][i], known);
      }
      barrier(CLK_LOCAL_MEM_FENCE);
    }
    ${forSides('if (is_inside) *place = solved(i, w);')}`;
};

const sidesInLanes = (): string => {
  const forRun = (body: string): string => `#pragma unroll\nfor (int w = 0; w < RUN; w++) ${body}`;
  const forSides = (statement: (place: string) => string): string => `
    if (x_column == 1 && width == RUN) {
      for (int i = 0; i < size; i++) {
        ${forRun(statement('run[i * x_row + w]'))}
      }
    } else {
      for (int w = 0; w < width; w++) {
        #pragma clang loop vectorize(disable) unroll_count(8)
        for (int i = 0; i < size; i++) ${statement('run[i * x_row + w * x_column]')}
      }
    }`;
  return `
    global element* const run = x + first * x_column;
    const int width = min(count - first, (long)RUN);
    for (int i = 0; width < RUN && i < size; i++) {
      ${forRun('sides[i][w] = 0;')}
    }
    ${forSides((place) => `sides[i][w] = ${place};`)}
    for (int i = 0; i < size; i++) {
      element rest[RUN];
      ${forRun('rest[w] = sides[i][w];')}
      for (int j = 0; j < i; j++) {
        ${forRun('rest[w] -= multiply(triangle[j][i], sides[j][w]);')}
      }
      if (!is_unit) {
        ${forRun('rest[w] = divide(rest[w], triangle[i][i]);')}
      }
      ${forRun('sides[i][w] = rest[w];')}
    }
    ${forSides((place) => `${place} = sides[i][w];`)}`;
};

/** For many right-hand sides. They run along a CPU's SIMD lanes, or along neighbouring work-items. */
export const smallTriangleKernel = defineKernel('small_triangle', (profile, dtype: DType) => {
  const onGpu = profile.style === 'gpu';
  return {
    parameters: parametersFor(dtype),
    prelude: `
      ${preludeFor(dtype)}
      #define SIDE ${SMALL_TRIANGLE}
      #define RUN ${sidesPerRun(dtype)}`,
    body: `
      ${onGpu ? 'local' : ''} element triangle[SIDE][SIDE], sides[SIDE][RUN + ${Number(onGpu)}];
      #pragma unroll 4
      for (int at = lane; at < size * SIDE; at += GROUP_SIZE) {
        const int i = at % SIDE, j = at / SIDE;
        if (j + is_unit <= i && i < size) triangle[j][i] = entry(i, j);
      }
      for (long first = (long)group * RUN; first < count; first += (long)groups * RUN) {
        ${onGpu ? sidesInWorkItems() : sidesInLanes()}
      }`,
  };
});

/**
 * A division would take half of each step's time. A reciprocal that is at hand and one correction give the same quotient
 * (Markstein, 1990), except near the ends of the range.
 */
const defineQuotient = (profile: Profile, dtype: DType): string =>
  isComplex(dtype) || isEmulated(profile, dtype) || profile.style === 'cpu'
    ? '#define quotient(a, b, reciprocal) divide(a, b)'
    : `static inline element quotient(element a, element b, element reciprocal) {
        const element guess = a * reciprocal, corrected = fma(fma(-guess, b, a), reciprocal, guess);
        return isnormal(corrected) && isnormal(reciprocal) ? corrected : a / b;
      }`;

/** On a GPU, a work-item for each row. */
const rowByWorkItem = `
  #define AHEAD (GROUP_SIZE < 16 ? GROUP_SIZE : 16)
  local element solution[${LARGE_TRIANGLE}];
  for (int top = 0; top < size; top += GROUP_SIZE) {
    const int i = top + lane;
    const element pivot = i < size && !is_unit ? entry(i, i) : from_real((real)1);
    const element reciprocal = divide(from_real((real)1), pivot);
    element rest = i < size ? x[i * x_row] : (element)0;
    for (int start = 0; start < min(top + GROUP_SIZE, size); start += AHEAD) {
      element row[AHEAD];
      #pragma unroll
      for (int q = 0; q < AHEAD; q++) row[q] = start + q < i && i < size ? entry(i, start + q) : (element)0;
      #pragma unroll
      for (int q = 0; q < AHEAD; q++) {
        if (i == start + q) solution[i] = rest = is_unit ? rest : quotient(rest, pivot, reciprocal);
        barrier(CLK_LOCAL_MEM_FENCE);
        if (i > start + q) rest -= multiply(row[q], solution[start + q]);
      }
    }
    if (i < size) x[i * x_row] = rest;
  }`;

/** On a CPU, several rows at a time, whose independent sums fill the pipeline. The last band repeats the last row. */
const rowsInBands = `
  #define BAND 8
  for (int top = 0; top < size; top += BAND) {
    element rest[BAND];
    for (int q = 0; q < BAND; q++) rest[q] = x[min(top + q, size - 1) * x_row];
    #pragma clang loop vectorize(disable)
    for (int j = 0; j < top; j++) {
      const element known = x[j * x_row];
      #pragma unroll
      for (int q = 0; q < BAND; q++) rest[q] -= multiply(entry(min(top + q, size - 1), j), known);
    }
    #pragma unroll
    for (int q = 0; q < BAND; q++) {
      const int i = top + q;
      if (i >= size) break;
      #pragma unroll
      for (int before = 0; before < q; before++) rest[q] -= multiply(entry(i, top + before), rest[before]);
      x[i * x_row] = rest[q] = is_unit ? rest[q] : divide(rest[q], entry(i, i));
    }
  }`;

/** For few right-hand sides: a group for each. */
export const largeTriangleKernel = defineKernel('large_triangle', (profile, dtype: DType) => ({
  parameters: parametersFor(dtype),
  prelude: `${preludeFor(dtype)}\n${defineQuotient(profile, dtype)}`,
  body: `
    x += group * x_column;
    ${profile.style === 'gpu' ? rowByWorkItem : rowsInBands}`,
}));
