// Storage by diagonals, with no indices. A mask for each row says which diagonals have an entry there.
import type { Profile } from '../../../context/profile';
import { isComplex, type DType, type FloatDType } from '../../../dtype';
import { arithmetic } from '../../arithmetic';
import type { Traversal } from '../../formula/pass';
import { defineKernel, input, output, type Pointer } from '../../kernel';
import { CPU_BLOCK } from '../../map';
import { SimdLoop } from '../../simd';
import { lines, repeat } from '../../text';
import type { Codec } from './codec';
import { csrParameters, forEachRow, patternParameters } from '../csr';
import { collectDistinct } from './distinct';

export const MAX_DIAGONALS = 32;

export const maskDType = (diagonals: number): DType =>
  diagonals <= 8 ? 'uint8' : diagonals <= 16 ? 'uint16' : 'uint32';

/** False for most entries `k`, since the one at the same place in the row above lies on the same diagonal. */
const MAY_BEGIN_DIAGONAL = `i == 0 || k - begin >= begin - row_pointers[i - 1] || column_indices[row_pointers[i - 1] + k - begin] + 1 != column_indices[k]`;

/** Fills `table` with the distinct values of column - row. */
export const findOffsets = defineKernel('find_offsets', (profile) => {
  const keys = {
    slots: MAX_DIAGONALS,
    hash: (offset: string) => `(uint)${offset}`,
    same: (a: string, b: string) => `${a} == ${b}`,
  };
  const visit = (insert: (token: string) => string): string => `
    if (is_full) break;
    for (int k = begin; k < end && !is_full; k++) {
      if (${MAY_BEGIN_DIAGONAL}) ${insert('column_indices[k] - (int)i')}
    }`;
  return {
    parameters: { ...patternParameters, table: output('int32') },
    body: collectDistinct(profile, keys, (insert) => forEachRow(profile, visit(insert))),
  };
});

/** Writes the masks, given the ascending `offsets`, and finds each diagonal's first entry. */
export const maskRows = defineKernel('mask_rows', (profile, mask: DType) => ({
  parameters: {
    ...patternParameters,
    offsets: input('int32'),
    masks: output(mask),
    first_entries: output('int32'),
  },
  body: `
    uint seen = 0;
    ${forEachRow(
      profile,
      `uint mask = 0;
       for (int k = begin, d = 0; k < end; k++, d++) {
         while (offsets[d] != column_indices[k] - (int)i) d++;
         if (!(seen >> d & 1) && (${MAY_BEGIN_DIAGONAL})) atomic_min(&first_entries[d], k);
         mask |= 1u << d;
       }
       masks[i] = mask;
       seen |= mask;`,
    )}`,
}));

/** Visits a row's entries `k` and their diagonals `d`. */
const forEachEntry = (body: string): string => `
  uint left = masks[i];
  for (int k = begin; k < end; k++, left &= left - 1) {
    const uint d = popcount((left & -left) - 1);
    ${body}
  }`;

/**
 * Sets a bit in `flags[0]` for each diagonal that is not one finite value throughout, and in `flags[1]` for each that
 * is not the conjugate of the diagonal `mirrors` names. `flags[2]` counts the entries in such pairs and on the
 * main diagonal. `samples` gets each diagonal's first value.
 */
export const compareDiagonals = defineKernel(
  'compare_diagonals',
  (profile, dtype: FloatDType, mask: DType) => ({
    parameters: {
      ...csrParameters(dtype),
      masks: input(mask),
      diagonals: 'int32',
      first_entries: input('int32'),
      mirrors: input('int32'),
      samples: output(dtype),
      flags: output('uint32'),
    },
    prelude: `${arithmetic(dtype)}
    #define holds(condition) ${isComplex(dtype) ? 'all' : ''}(condition)`,
    body: `
    if (group == 0) for (int d = lane; d < diagonals; d += GROUP_SIZE) samples[d] = values[first_entries[d]];
    uint varying = 0, unmatched = 0, paired = 0;
    ${forEachRow(
      profile,
      forEachEntry(`
        const element value = values[k];
        if (!holds(value == values[first_entries[d]]) || !holds(isfinite(value))) varying |= 1u << d;
        const int j = column_indices[k];
        paired += j == i;
        if (mirrors[d] < 0) continue;
        const uint mirror = 1u << mirrors[d], mask = masks[j];
        if (!(mask & mirror) || !holds(value == conjugate(values[row_pointers[j] + popcount(mask & (mirror - 1))]))) {
          unmatched |= 1u << d;
        } else {
          paired += 2;
        }`),
    )}
    if (varying) atomic_or(&flags[0], varying);
    if (unmatched) atomic_or(&flags[1], unmatched);
    if (paired) atomic_add(&flags[2], paired);`,
  }),
);

/** Copies each diagonal to the plane of `coded` that `planes` names, unless that is negative. */
export const packDiagonals = defineKernel('pack_diagonals', (profile, codec: Codec, mask: DType) => ({
  parameters: {
    ...csrParameters(codec.dtype),
    masks: input(mask),
    planes: input('int32'),
    pitch: 'int64',
    ...codec.writerParameters,
  },
  prelude: codec.writerPrelude,
  body: forEachRow(
    profile,
    forEachEntry(`if (planes[d] >= 0) { ${codec.write('planes[d] * pitch + i', 'values[k]')} }`),
  ),
}));

/** Where a diagonal's values come from: one argument, a plane, or the plane of the diagonal across from it. */
export type DiagonalSource =
  { readonly kind: 'constant' } | { readonly kind: 'stored' | 'mirrored'; readonly plane: number };

/** A CPU has masked vector loads. A GPU clamps the index instead, so that no load has to wait for the mask. */
const loadIfPresent = ({ style }: Profile, name: string, value: string): string =>
  style === 'cpu'
    ? `const element ${name} = is_present ? ${value} : (element)0;`
    : `const element ${name}_loaded = ${value}, ${name} = is_present ? ${name}_loaded : (element)0;`;

/** Adds the term of the diagonal at bit `d` of `mask` to `product`. The given code declares its `coefficient`. */
const termOf = (profile: Profile, d: number, x: string, declareCoefficient: string): string => `{
  const bool is_present = mask & ${2 ** d}u;
  const long j = ${profile.style === 'cpu' ? `i + shift_${d}` : `min((uint)i + (uint)offset_${d}, last_column)`};
  ${declareCoefficient}
  ${loadIfPresent(profile, 'factor', `${x}[j]`)}
  product += multiply(coefficient, factor);
}`;

/**
 * A CPU's masked load that points at an unmapped page takes as long as a hundred others, so a diagonal that a block of
 * rows does not have points at those rows instead.
 */
const shiftOf = (d: number): string =>
  `const long shift_${d} = block_end + offset_${d} > 0 && block + offset_${d} <= last_column ? offset_${d} : 0;`;

/** Takes `offset_D` for each diagonal, and `constant_D` for each constant one. */
export function diagonalProduct(sources: readonly DiagonalSource[], codec: Codec): Traversal {
  const parameters: Record<string, Pointer | DType> = {
    masks: input(maskDType(sources.length)),
    pitch: 'int64',
    last_column: 'uint32',
    ...codec.readerParameters,
  };
  sources.forEach(({ kind }, d) => {
    parameters[`offset_${d}`] = 'int32';
    if (kind === 'constant') parameters[`constant_${d}`] = codec.dtype;
  });
  return {
    key: `diagonals ${codec.key} ${JSON.stringify(sources)}`,
    parameters,
    matchesSweep: true,
    loop({ profile, x, finishRow, forEachRow }) {
      const coefficient = (source: DiagonalSource, d: number): string => {
        if (source.kind === 'constant') return `const element coefficient = constant_${d};`;
        const stored = codec.read(`${source.plane} * pitch + ${source.kind === 'stored' ? 'i' : 'j'}`);
        return loadIfPresent(
          profile,
          'coefficient',
          source.kind === 'stored' ? stored : `conjugate(${stored})`,
        );
      };
      const row = `
        const uint mask = masks[i];
        element product = 0;
        ${lines(sources, (source, d) => termOf(profile, d, x, coefficient(source, d)))}
        ${finishRow('product')}`;
      return `
        ${codec.beginReading}
        ${forEachRow(row, { aroundBlock: { before: repeat(sources.length, shiftOf), after: '' } })}`;
    },
  };
}

/** The diagonals that one turn of `loopedDiagonalProduct` takes. */
const DIAGONALS_PER_TURN = 4;

/**
 * One kernel for any number of diagonals that are all stored, the last in plane 0.
 * A CPU adds them to a block of sums, as a loop within each row would not be vectorized.
 */
export function loopedDiagonalProduct(codec: Codec, mask: DType): Traversal {
  return {
    key: `looped diagonals ${codec.key} ${mask}`,
    parameters: {
      masks: input(mask),
      offsets: input('int32'),
      diagonals: 'int32',
      pitch: 'int64',
      last_column: 'uint32',
      ...codec.readerParameters,
    },
    matchesSweep: true,
    loop({ profile, x, finishRow, forEachRow }) {
      const inTurn = (line: (at: number) => string): string => repeat(DIAGONALS_PER_TURN, line);
      const forTurns = (body: string): string => `
        for (int first = 0; first < diagonals; first += ${DIAGONALS_PER_TURN}) {
          ${inTurn((at) => `const int offset_${at} = offsets[min(first + ${at}, diagonals - 1)];`)}
          ${inTurn((at) => `const long plane_${at} = max(diagonals - 1 - first - ${at}, 0) * pitch;`)}
          ${body}
        }`;
      const terms = `
        const uint mask = masks[i] >> first;
        ${inTurn((at) => termOf(profile, at, x, loadIfPresent(profile, 'coefficient', codec.read(`plane_${at} + i`))))}`;
      if (profile.style === 'gpu')
        return (
          codec.beginReading + forEachRow(`element product = 0;\n${forTurns(terms)}\n${finishRow('product')}`)
        );
      const overBlock = (body: string): string =>
        new SimdLoop().over({ index: 'i', first: 'block', end: 'block_end' }, body);
      const before = `
        for (int at = 0; at < block_end - block; at++) block_sums[at] = 0;
        ${forTurns(`
          ${inTurn(shiftOf)}
          ${overBlock(`element product = block_sums[i - block];\n${terms}\nblock_sums[i - block] = product;`)}`)}`;
      return `
        ${codec.beginReading}
        element block_sums[${CPU_BLOCK}];
        ${forEachRow(finishRow('block_sums[i - block]'), { aroundBlock: { before, after: '' } })}`;
    },
  };
}
