// The graph of strong couplings. It has the matrix's row pointers, and `links` in place of the column indices: a weak
// entry links to its own row, so that a sweep over neighbours needs no mask.
import type { Profile } from '../../context/profile';
import type { FloatDType } from '../../dtype';
import { arithmetic, literal } from '../arithmetic';
import { defineKernel, input, output } from '../kernel';
import { csrParameters, forEachRow } from '../sparse/csr';

export const graphParameters = {
  rows: 'int64',
  row_pointers: input('int32'),
  links: input('int32'),
} as const;

/** Visits the entries `k` of row `i` and the points `j` that they link to. */
export const forEachLink = (body: string): string => `
  #pragma clang loop vectorize(disable)
  for (int k = begin; k < end; k++) {
    const int j = links[k];
    ${body}
  }`;

/** Defines `opposes`: whether an entry pulls against its row's diagonal, as in diffusion. */
export const opposes = `
  static inline bool opposes(element value, element diagonal) {
    return real_part(multiply(value, conjugate(diagonal / peak(diagonal)))) < 0;
  }`;

/** Errors are not smooth along a coupling with the diagonal's sign, so it counts for this much of its size. */
const SAME_SIGN_WEIGHT = 0.1;

/** A row whose other entries add up to less than this part of its diagonal is left to the smoother. */
const DOMINANCE = 0.25;

/**
 * Links each row to the entries that reach `threshold` times its largest, and notes which rows have links.
 * With `isSquared`, the values are the squared norms of blocks.
 */
export const findLinks = defineKernel(
  'find_links',
  (profile: Profile, dtype: FloatDType, isSquared: boolean) => ({
    parameters: {
      ...csrParameters(dtype),
      diagonal: input(dtype),
      threshold: 'float32',
      links: output('int32'),
      is_linked: output('uint32'),
    },
    prelude: `
    ${arithmetic(dtype)}
    ${opposes}
    #define size_of(value) ${isSquared ? 'sqrt' : ''}(peak(value))
    #define weight_of(value) (size_of(value) * (${isSquared ? '1' : 'opposes(value, own)'} ? 1 : ${literal(dtype, SAME_SIGN_WEIGHT)}))`,
    body: forEachRow(
      profile,
      `const element own = diagonal[i];
     real largest = 0, total = 0;
     for (int k = begin; k < end; k++) {
       const element value = column_indices[k] == i ? (element)0 : values[k];
       largest = max(largest, weight_of(value));
       total += size_of(value);
     }
     const bool has_links = total > ${literal(dtype, DOMINANCE)} * size_of(own);
     for (int k = begin; k < end; k++) {
       const real weight = weight_of(values[k]);
       links[k] = has_links && weight > 0 && weight >= threshold * largest ? column_indices[k] : (int)i;
     }
     is_linked[i] = has_links;`,
    ),
  }),
);
