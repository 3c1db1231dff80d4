// What a solver needs to know about a matrix.
import { dtypes, isComplex, realOf, type FloatDType } from '../../dtype';
import { arithmetic, literal } from '../arithmetic';
import { defineKernel, input, output } from '../kernel';
import { csrParameters, findEntry, forEachRow } from './csr';

/** The words of `findings`. Each ends as the first row of its kind, if it began above all rows. */
export const FINDING = {
  NOT_FINITE: 0,
  ZERO_DIAGONAL: 1,
  NON_POSITIVE_DIAGONAL: 2,
  NOT_HERMITIAN: 3,
  WORDS: 4,
};

/** Each work-item meets its rows in order, so it needs to speak up only once for each finding. */
const note = (finding: number, condition: string): string => `
  if (!(noted >> ${finding} & 1) && (${condition})) {
    atomic_min(&findings[${finding}], (int)i);
    noted |= 1 << ${finding};
  }`;

/** Writes the diagonal and the sum of each row's magnitudes, which for an empty row is infinite, to divide by. */
export const inspectRows = defineKernel('inspect_rows', (profile, dtype: FloatDType) => ({
  parameters: {
    ...csrParameters(dtype),
    diagonal: output(dtype),
    row_norms: output(realOf(dtype)),
    findings: output('int32'),
  },
  prelude: arithmetic(dtype),
  body: `
    uint noted = 0;
    ${forEachRow(
      profile,
      `element own = 0;
       real norm = 0;
       bool is_finite = true;
       for (int k = begin; k < end; k++) {
         const element value = values[k];
         is_finite &= ${isComplex(dtype) ? 'all' : ''}(isfinite(value));
         norm += peak(value);
         if (column_indices[k] == i) own = value;
       }
       diagonal[i] = own;
       row_norms[i] = norm > 0 ? norm : INFINITY;
       ${note(FINDING.NOT_FINITE, '!is_finite')}
       ${note(FINDING.ZERO_DIAGONAL, 'peak(own) == 0')}
       ${note(FINDING.NON_POSITIVE_DIAGONAL, 'real_part(own) <= 0')}`,
    )}`,
}));

/** Assembly leaves rounding errors, so entries count as equal within a few units of the smaller row's norm. */
export const compareWithAdjoint = defineKernel('compare_with_adjoint', (profile, dtype: FloatDType) => ({
  parameters: { ...csrParameters(dtype), row_norms: input(realOf(dtype)), findings: output('int32') },
  prelude: arithmetic(dtype) + findEntry,
  body: `
    uint noted = 0;
    ${forEachRow(
      profile,
      `for (int k = begin; k < end && !noted; k++) {
         const int j = column_indices[k];
         const int across = find_entry(column_indices, row_pointers[j], row_pointers[j + 1], i);
         const real gap = peak(values[k] - (across < 0 ? (element)0 : conjugate(values[across])));
         const real rounding = ${literal(dtype, 4 * dtypes[dtype].epsilon)};
         ${note(FINDING.NOT_HERMITIAN, 'gap != 0 && !(gap <= rounding * fmin(row_norms[i], row_norms[j]))')}
       }`,
    )}`,
}));
