import type { FloatDType } from '../../dtype';
import { arithmetic } from '../arithmetic';
import { defineKernel, output } from '../kernel';
import { csrParameters, forEachRow } from '../sparse/csr';

/** Turns the inverse diagonal into SPAI-0: the diagonal M that minimizes ‖I − MA‖ in the Frobenius norm. */
export const dampInverse = defineKernel('damp_inverse', (profile, dtype: FloatDType) => ({
  parameters: { ...csrParameters(dtype), inverse: output(dtype) },
  prelude: arithmetic(dtype),
  body: forEachRow(
    profile,
    `const element own = inverse[i];
     real squares = 0;
     for (int k = begin; k < end; k++) squares += squared(multiply(own, values[k]));
     inverse[i] = own / max(squares, (real)1);`,
  ),
}));
