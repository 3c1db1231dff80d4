import fc from 'fast-check';
import { expr, Scalar, SparseMatrix, Vector } from '../../src';
import { list, scratchContexts } from '../context/support';

const newContext = scratchContexts();

test('one expression is right for any sequence of plain, aliased, shifted and strided operands', () => {
  const kind = fc.constantFrom('number', 'scalar', 'vector', 'output', 'twin', 'shifted');
  const contexts = [0, newContext().id];
  fc.assert(
    fc.property(
      kind,
      fc.constantFrom('vector', 'output', 'strided'),
      fc.constantFrom(0, 3),
      fc.constantFrom(...contexts),
      (a, b, n, context) => {
        const whole = Vector.from([1, 2, 3, 4], { context });
        const output = whole.slice(1, n + 1);
        const others = Vector.from([10, 20, 30, 40, 50, 60], { context });
        const operands = {
          number: 7,
          scalar: Scalar.from(7, { context }),
          vector: others.slice(2, n + 2),
          output,
          twin: output.slice(),
          shifted: whole.slice(0, n),
          strided: others.slice(0, 2 * n, 2),
        };
        const valuesOf = (name) =>
          name === 'number' || name === 'scalar' ? Array(n).fill(7) : list(operands[name]);
        const expected = valuesOf(a).map((value, i) => value - 2 * valuesOf(b)[i]);
        expect(list(output.assign(expr`${operands[a]} - 2 * ${operands[b]}`))).toEqual(expected);
      },
    ),
    { numRuns: 200 },
  );
});

test('one product is right for any sequence of formats, values and aliased operands', () => {
  const rows = [
    [0, 1, 0],
    [0, 0, 2],
    [3, 0, 0],
  ];
  fc.assert(
    fc.property(
      fc.constantFrom('csr', 'dia', 'sell'),
      fc.integer({ min: 1, max: 3 }),
      fc.boolean(),
      (format, scale, isAliased) => {
        const A = SparseMatrix.fromDense(rows)
          .toFormat(format)
          .setValues([scale, 2 * scale, 3 * scale]);
        const x = Vector.from([1, 2, 3]);
        const y = isAliased ? x : Vector.full(3, NaN);
        A.apply(x, y);
        expect(list(y)).toEqual([2, 6, 3].map((value) => scale * value));
      },
    ),
  );
});
