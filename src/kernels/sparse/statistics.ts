// Row statistics and the test for a Hermitian matrix, from which solvers choose their methods.
//
// Each inspection is two kernels. One gives a work-item to each row, and leaves the long rows out; the other gives
// a whole group to each of those.
import type { Profile } from '../../context/profile';
import { dtypes, isComplex, realOf, type FloatDType } from '../../dtype';
import { arithmetic, literal } from '../arithmetic';
import { defineKernel, input, output } from '../kernel';
import { declare, reduceGroup, type Accumulator } from '../reduce';
import { lines } from '../text';
import { csrParameters, findEntry, forEachRow } from './csr';

/** The words of `first_rows`. Each starts above all rows, and ends as the first row with that finding. */
export const FIRST_ROW = {
  NOT_FINITE: 0,
  ZERO_DIAGONAL: 1,
  NON_POSITIVE_DIAGONAL: 2,
  NON_NEGATIVE_DIAGONAL: 3,
  NOT_HERMITIAN: 4,
  NONZERO_SUM: 5,
  WORDS: 6,
};

/** The words of `counts`, which begin at 0. */
export const COUNT = { LONG: 0, BALANCED: 1, BALANCED_AND_LOCAL: 2, SMOOTHNESS: 3, WORDS: 4 };

/** `SMOOTHNESS` is the mean over the rows of −log₂ of their `smooth_energy`, times this. */
export const SMOOTHNESS_UNIT = 2 ** 20;

/** A row with more entries is too long for one work-item of a GPU. */
export const LONG_ROW = 512;

/** A row is balanced if its entries cancel to this share of its norm, mostly against the diagonal. */
const BALANCE = 2e-3;
/** A row is local if its weight lies, on average, within this share of the matrix's width from the diagonal. */
const LOCALITY = 0.04;

/**
 * A row's part in the Rayleigh quotient of a wave that spans the matrix's width, from its sum and from the second moment of
 * its entries about the diagonal. On a grid in a natural order, that is about the least eigenvalue of D⁻¹A over the greatest.
 */
const smoothEnergy = `
  static inline float smooth_energy(element own, element total, real norm, real second_moment) {
    const real unit = 1 / norm;
    const element sum = multiply(total * unit, conjugate(own * unit));
    // A negative sum, as of a wave's operator, makes the problem no easier.
    const float mass = (float)peak(real_part(sum) < 0 ? sum - from_real(real_part(sum)) : sum) / (float)peak(own * unit);
    return fmax(fmin(mass + 40 * (float)(second_moment * unit), 1.0f), 0x1p-30f);
  }`;

export type RowClass = 'short' | 'long';

/** What is done with the entries `k` of row `i`, and then with the `sums` over them. */
interface Inspection {
  readonly sums: readonly Accumulator[];
  readonly entry: string;
  readonly row: string;
  /** For a long row that is left out. */
  readonly skip: string;
}

function inspect(profile: Profile, which: RowClass, { sums, entry, row, skip }: Inspection): string {
  if (which === 'long') {
    return `
      const int i = long_rows[group];
      ${lines(sums, declare)}
      for (long k = row_pointers[i] + (long)lane; k < row_pointers[i + 1]; k += GROUP_SIZE) {
        ${entry}
      }
      ${reduceGroup(profile, sums, 'first')}
      if (lane == 0) {
        ${row}
      }`;
  }
  return forEachRow(
    profile,
    `if (end - begin > ${LONG_ROW}) {
       ${skip}
     } else {
       ${lines(sums, declare)}
       for (int k = begin; k < end; k++) {
         ${entry}
       }
       ${row}
     }`,
  );
}

/** Defines `is_number`: whether every part of an element is finite. */
export const isNumber = (dtype: FloatDType): string => `
  #define is_number(a) ${isComplex(dtype) ? 'all' : ''}(isfinite(a))`;

/** Records row `i` if the condition holds. A work-item visits its rows in order, so it records each finding once. */
export const recordFirstRow = (finding: number, condition: string): string => `
  if (!(noted >> ${finding} & 1) && (${condition})) {
    atomic_min(&first_rows[${finding}], (int)i);
    noted |= 1 << ${finding};
  }`;

const sum = (name: string, dtype: Accumulator['dtype']): Accumulator => ({ name, dtype, reducer: 'sum' });

/** Writes the diagonal and the sum of each row's magnitudes, which for an empty row is infinite, to divide by. */
export const inspectRows = defineKernel('inspect_rows', (profile, dtype: FloatDType, which: RowClass) => ({
  parameters: {
    ...csrParameters(dtype),
    diagonal: output(dtype),
    row_norms: output(realOf(dtype)),
    long_rows: output('int32'),
    first_rows: output('int32'),
    counts: output('int32'),
  },
  prelude: arithmetic(dtype) + isNumber(dtype) + smoothEnergy,
  body: `
    uint noted = 0;
    int balanced = 0, balanced_and_local = 0;
    long smoothness = 0;
    const real unit_reach = (real)1 / rows;
    ${inspect(profile, which, {
      sums: [
        sum('own', dtype),
        sum('total', dtype),
        sum('norm', realOf(dtype)),
        sum('moment', realOf(dtype)),
        sum('second_moment', realOf(dtype)),
        sum('not_finite', 'int32'),
      ],
      entry: `
        const element value = values[k];
        const real reach = (int)abs(column_indices[k] - (int)i) * unit_reach;
        not_finite += !is_number(value);
        total += value;
        norm += peak(value);
        moment += peak(value) * reach;
        second_moment += peak(value) * reach * reach;
        if (column_indices[k] == i) own = value;`,
      row: `
        diagonal[i] = own;
        row_norms[i] = norm > 0 ? norm : INFINITY;
        const bool is_balanced = peak(total) < ${literal(dtype, BALANCE)} * norm && 2 * norm < 5 * peak(own);
        balanced += is_balanced;
        balanced_and_local += is_balanced && moment < ${literal(dtype, LOCALITY)} * norm;
        // The bits of a float are its logarithm, interpolated linearly.
        smoothness += as_int(1.0f) - as_int(smooth_energy(own, total, norm, second_moment));
        ${recordFirstRow(FIRST_ROW.NOT_FINITE, 'not_finite')}
        ${recordFirstRow(FIRST_ROW.ZERO_DIAGONAL, 'peak(own) == 0')}
        ${recordFirstRow(FIRST_ROW.NON_POSITIVE_DIAGONAL, 'real_part(own) <= 0')}
        ${recordFirstRow(FIRST_ROW.NON_NEGATIVE_DIAGONAL, 'real_part(own) >= 0')}
        ${recordFirstRow(FIRST_ROW.NONZERO_SUM, `peak(total) > ${literal(dtype, 8 * dtypes[dtype].epsilon)} * norm`)}`,
      skip: `long_rows[atomic_inc(&counts[${COUNT.LONG}])] = i;`,
    })}
    if (balanced) atomic_add(&counts[${COUNT.BALANCED}], balanced);
    if (balanced_and_local) atomic_add(&counts[${COUNT.BALANCED_AND_LOCAL}], balanced_and_local);
    if (smoothness) atomic_add(&counts[${COUNT.SMOOTHNESS}], convert_int_rte((float)smoothness / rows / ${2 ** 23 / SMOOTHNESS_UNIT}));`,
}));

const CURSORS = 4096;

/**
 * Declares `across`, the place of entry (j, i) or −1. A CPU takes the rows in order, so the place usually follows the one
 * that it last found in row j. It keeps those for the latest rows, as a search would be mispredicted.
 */
const findMirror = {
  gpu: 'const int across = j == i ? k : find_entry(column_indices, row_pointers[j], row_pointers[j + 1], i);',
  cpu: `const int first = row_pointers[j], last = row_pointers[j + 1], cursor = cursors[j & ${CURSORS - 1}];
    int across = (uint)(cursor - first) < (uint)(last - first) ? cursor : first;
    if (across == last || column_indices[across] != i) across = find_entry(column_indices, first, last, i);
    cursors[j & ${CURSORS - 1}] = across + 1;`,
};

/**
 * Assembly leaves rounding errors, so entries count as equal if they agree in most digits of the smaller row's norm. With
 * `is_halved` it only counts those below the diagonal, and adds to `unmatched` how many of them no other had as its mirror.
 */
export const compareWithAdjoint = defineKernel(
  'compare_with_adjoint',
  (profile, dtype: FloatDType, which: RowClass) => ({
    parameters: {
      ...csrParameters(dtype),
      row_norms: input(realOf(dtype)),
      long_rows: input('int32'),
      first_rows: output('int32'),
      unmatched: output('int32'),
      conjugates: 'int32',
      is_halved: 'int32',
    } as const,
    prelude: arithmetic(dtype) + findEntry,
    body: `
      uint noted = 0;
      int excess = 0;
      ${profile.style === 'cpu' ? `int cursors[${CURSORS}] = { 0 };` : ''}
      ${inspect(profile, which, {
        sums: [],
        entry: `
          if (noted) break;
          const int j = column_indices[k];
          excess += j < i;
          if (j < i && is_halved) continue;
          ${findMirror[profile.style]}
          excess -= j > i && across >= 0;
          const element mirrored = across < 0 ? (element)0 : values[across];
          const real gap = peak(values[k] - (conjugates ? conjugate(mirrored) : mirrored));
          const real rounding = ${literal(dtype, dtypes[dtype].epsilon ** 0.8)};
          ${recordFirstRow(FIRST_ROW.NOT_HERMITIAN, 'gap != 0 && !(gap <= rounding * fmin(row_norms[i], row_norms[j]))')}`,
        row: '',
        skip: '',
      })}
      if (excess) atomic_add(unmatched, excess);`,
  }),
);
