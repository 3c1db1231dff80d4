// The small dense work of GMRES. Each kernel is one group. Matrices are square, `size` to a row.
import { realOf, type FloatDType } from '../dtype';
import { arithmetic } from './arithmetic';
import { defineKernel, input, output } from './kernel';
import { gate, gateParameters, readFlag, report, reportParameters } from './monitor';

/**
 * Turns the inner products Vᴴw into the coefficients of modified Gram-Schmidt, h = (I + L)⁻¹ Vᴴw, where L is the strict
 * lower triangle of VᴴV (Świrydowicz et al., 2020). That has its stability for one sweep over the basis. `products`
 * holds Vᴴw and then Vᴴv for the newest vector v, and `inverse` gains a row of (I + L)⁻¹.
 */
export const gramSchmidt = defineKernel('gram_schmidt', (_, dtype: FloatDType) => ({
  parameters: {
    ...gateParameters,
    j: 'uint32',
    size: 'int64',
    products: input(dtype),
    inverse: output(dtype),
    h: output(dtype),
  },
  prelude: arithmetic(dtype),
  body: `
    ${readFlag(false)}
    ${gate(false)}
    global const element* overlaps = products + j + 1;
    for (uint column = lane; column < j; column += GROUP_SIZE) {
      element sum = conjugate(overlaps[column]);
      #pragma unroll 8
      for (uint row = column + 1; row < j; row++) sum += multiply(conjugate(overlaps[row]), inverse[row * size + column]);
      inverse[j * size + column] = -sum;
    }
    barrier(CLK_GLOBAL_MEM_FENCE);
    for (uint row = lane; row <= j; row += GROUP_SIZE) {
      element sum = products[row];
      #pragma unroll 8
      for (uint column = 0; column < row; column++) sum += multiply(inverse[row * size + column], products[column]);
      h[row] = sum;
    }`,
}));

/**
 * Rotates column j of the Hessenberg matrix, `h` above `subdiagonal`, into row j of `triangle`, and reports the residual
 * of the least-squares problem, whose rotated right-hand side is `g`.
 */
export const rotateColumn = defineKernel('rotate_column', (_, dtype: FloatDType) => ({
  groupSize: 1,
  parameters: {
    ...reportParameters(dtype),
    j: 'uint32',
    size: 'int64',
    h: input(dtype),
    subdiagonal: { ...input(realOf(dtype)), within: 'status' },
    target: { ...input(realOf(dtype)), within: 'status' },
    cosines: output(dtype),
    sines: output(realOf(dtype)),
    g: output(dtype),
    triangle: output(dtype),
  },
  prelude: arithmetic(dtype),
  body: `
    ${readFlag(true)}
    const real below = *subdiagonal;
    const element rest = g[j];
    element upper = h[0];
    ${gate(true)}
    #pragma unroll 8
    for (uint row = 0; row < j; row++) {
      const element cosine = cosines[row], lower = h[row + 1];
      triangle[j * size + row] = multiply(conjugate(cosine), upper) + sines[row] * lower;
      upper = multiply(cosine, lower) - sines[row] * upper;
    }
    const real pivot = hypot(magnitude(upper), below), sine = below / pivot;
    const element cosine = upper / pivot;
    ${report(dtype, 'fabs(sine * magnitude(rest))', '*target')}
    triangle[j * size + j] = from_real(pivot);
    cosines[j] = cosine;
    sines[j] = sine;
    g[j] = multiply(conjugate(cosine), rest);
    g[j + 1] = -sine * rest;`,
}));

/** Solves for the weights of the first `used` basis vectors. */
export const substituteBack = defineKernel('substitute_back', (_, dtype: FloatDType) => ({
  groupSize: 1,
  parameters: {
    used: 'int32',
    size: 'int64',
    triangle: input(dtype),
    g: input(dtype),
    weights: output(dtype),
  },
  prelude: arithmetic(dtype),
  body: `
    for (int row = used - 1; row >= 0; row--) {
      element sum = g[row];
      #pragma unroll 8
      for (int column = row + 1; column < used; column++) sum -= multiply(triangle[column * size + row], weights[column]);
      weights[row] = sum / real_part(triangle[row * size + row]);
    }`,
}));
