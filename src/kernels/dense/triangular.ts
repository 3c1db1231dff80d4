// Forward substitution in place, for the diagonal blocks of a triangular solve. An upper triangle comes reversed.
import type { Profile } from '../../context/profile';
import { isComplex, realOf, type DType } from '../../dtype';
import { arithmetic } from '../arithmetic';
import { defineKernel, input, output } from '../kernel';
import { meet, unrolled } from './sweep';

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

/** How many right-hand sides one group of `smallTriangleKernel` takes at a time. */
export const sidesPerGroup = ({ style, groupSize }: Profile, count: number): number =>
  style === 'gpu' ? Math.min(64, groupSize) : count < 8 ? 1 : 32;

/** Each work-item solves for its own right-hand sides: one on a GPU, and a run of SIMD lanes on a CPU. */
export const smallTriangleKernel = defineKernel('small_triangle', (profile, dtype: DType, sides: number) => {
  const onGpu = profile.style === 'gpu';
  const forRows = (name: string, from: string, body: string): string => `
    ${unrolled(profile)}
    for (int ${name} = ${from}; ${name} < ${onGpu ? 'SIDE' : 'size'}; ${name}++) {
      ${body}
    }`;
  const forRun = (body: string): string => `for (int w = 0; w < RUN; w++) ${body}`;
  const place = 'x[i * x_row + (first + w) * x_column]';
  return {
    groupSize: onGpu ? sides : 1,
    parameters: parametersFor(dtype),
    prelude: `
      ${preludeFor(dtype)}
      #define SIDE ${SMALL_TRIANGLE}
      #define RUN ${onGpu ? 1 : sides}`,
    body: `
      local element triangle[SIDE][SIDE];
      #pragma unroll 8
      for (int at = lane; at < SIDE * SIDE; at += GROUP_SIZE) {
        const int i = at % SIDE, j = at / SIDE;
        triangle[j][i] = j + is_unit <= i && i < size ? entry(i, j) : from_real((real)(i == j));
      }
      ${meet(profile, 'LOCAL')}
      for (long first = ((long)group * GROUP_SIZE + lane) * RUN; first < count; first += (long)groups * GROUP_SIZE * RUN) {
        element solution[SIDE][RUN];
        ${forRows('i', '0', forRun(`solution[i][w] = i < size && first + w < count ? ${place} : (element)0;`))}
        ${forRows(
          'j',
          '0',
          `if (!is_unit) ${forRun('solution[j][w] = divide(solution[j][w], triangle[j][j]);')}
          element known[RUN];
          ${forRun('known[w] = solution[j][w];')}
          ${forRows('i', onGpu ? '0' : 'j + 1', `if (i > j) ${forRun('solution[i][w] -= multiply(triangle[j][i], known[w]);')}`)}`,
        )}
        ${forRows('i', '0', forRun(`if (i < size && first + w < count) ${place} = solution[i][w];`))}
      }`,
  };
});

/** For few right-hand sides on a GPU: a group for each, and a work-item for each row. */
export const largeTriangleKernel = defineKernel('large_triangle', (_, dtype: DType) => ({
  parameters: parametersFor(dtype),
  prelude: `
    ${preludeFor(dtype)}
    #define AHEAD (GROUP_SIZE < 16 ? GROUP_SIZE : 16)`,
  body: `
    local element solution[${LARGE_TRIANGLE}];
    x += group * x_column;
    for (int top = 0; top < size; top += GROUP_SIZE) {
      const int i = top + lane;
      const element pivot = i < size && !is_unit ? entry(i, i) : from_real((real)1);
      element rest = i < size ? x[i * x_row] : (element)0;
      for (int start = 0; start < min(top + GROUP_SIZE, size); start += AHEAD) {
        element row[AHEAD];
        #pragma unroll
        for (int q = 0; q < AHEAD; q++) row[q] = start + q < i && i < size ? entry(i, start + q) : (element)0;
        #pragma unroll
        for (int q = 0; q < AHEAD; q++) {
          if (i == start + q) solution[i] = rest = is_unit ? rest : divide(rest, pivot);
          barrier(CLK_LOCAL_MEM_FENCE);
          if (i > start + q) rest -= multiply(row[q], solution[start + q]);
        }
      }
      if (i < size) x[i * x_row] = rest;
    }`,
}));
