import type { FloatDType } from '../../dtype';
import { defineKernel, output } from '../kernel';
import { csrParameters, forEachRow } from '../sparse/csr';

/** Writes a square matrix's entries into a packed row-major one. */
export const densify = defineKernel('densify', (profile, dtype: FloatDType) => ({
  parameters: { ...csrParameters(dtype), dense: output(dtype) },
  body: forEachRow(
    profile,
    'for (int k = begin; k < end; k++) dense[i * rows + column_indices[k]] = values[k];',
  ),
}));
