// Roots of unity. A table of about 2√n holds those of order n: `fine` single steps, then strides of that many.
import type { FloatDType } from '../../dtype';
import { arithmetic } from '../arithmetic';
import { defineKernel, input, output } from '../kernel';
import { forEach } from '../map';

/** The parameters that `ROOT` needs. */
export const rootParameters = (dtype: FloatDType) => ({ roots: input(dtype), fine_bits: 'uint32' }) as const;

/** Defines `root(j)`, which is exp(−2πij / order). Single steps are stored less 1, so the product hardly rounds. */
export const ROOT = `
  static inline element root_in(global const element* roots, uint fine_bits, uint j) {
    const uint fine = 1u << fine_bits;
    const element coarse = roots[fine + (j >> fine_bits)];
    return coarse + multiply(coarse, roots[j & (fine - 1)]);
  }
  #define root(j) root_in(roots, fine_bits, j)`;

/** Fills the table. Whole quarter turns come off in integers, so that no angle loses digits. */
export const rootsKernel = defineKernel('fft_roots', (profile, dtype: FloatDType) => ({
  parameters: { count: 'int64', order: 'int64', fine_bits: 'uint32', roots: output(dtype) } as const,
  prelude: arithmetic(dtype),
  body: forEach(
    profile,
    'count',
    `const long fine = 1L << fine_bits, j = i < fine ? i : (i - fine) << fine_bits;
     const long quarters = (8 * j + order) / (2 * order);
     const real angle = (real)(4 * j - quarters * order) / (real)(2 * order);
     element value = (element)(cospi(angle), -sinpi(angle));
     if (quarters & 1) value = (element)(value.y, -value.x);
     if (quarters & 2) value = -value;
     if (i < fine) value.x = quarters == 0 ? -value.y * value.y / (1 + value.x) : value.x - 1;
     roots[i] = value;`,
    { vectorize: false, unroll: 1 },
  ),
}));

/** chirp[i] = exp(−πi · i² / count), from the roots of order 2 · count. */
export const chirpKernel = defineKernel('fft_chirp', (profile, dtype: FloatDType) => ({
  parameters: { count: 'int64', ...rootParameters(dtype), chirp: output(dtype) } as const,
  prelude: arithmetic(dtype) + ROOT,
  body: forEach(profile, 'count', 'chirp[i] = root((uint)(i * i % (2 * count)));', {
    vectorize: false,
    unroll: 1,
  }),
}));
