import { blas, currentContext, evaluate, expr, Matrix, Scalar, sum, Vector } from '../../src';
import { failure } from '../support/numbers';

const list = (x) => [...x.readSync()];

test('an expression is one kernel, compiled once however its values change', () => {
  const [x, z] = [Vector.from([1, -2, 0]), Vector.zeros(3)];
  const run = (a) => z.assign(expr`${x} > 0 && ${x} != 7 ? ${a} / ${x} : max(${x}, -1) ** 2`);
  run(1);
  const { programsBuilt, launches } = currentContext().stats;
  run(5);
  expect(currentContext().stats).toMatchObject({ programsBuilt, launches: launches + 1 });
  expect(list(z)).toEqual([5, 1, 0]);
});

test('expressions nest, take device scalars, and give the class of their operands', () => {
  const A = Matrix.from([
    [1, 2],
    [3, 4],
  ]).T;
  const B = evaluate(expr`${Scalar.from(10)} * ${expr`${A} + ${1}`} - ${A}`);
  expect([B.constructor, list(B)]).toEqual([Matrix, [19, 37, 28, 46]]);
});

test('any reduction takes an expression, with or without a wait', () => {
  const gap = expr`${Vector.from([4, 1, 2])} - ${Vector.from([1, 5, 2])}`;
  expect([blas.min, blas.max, blas.asum, blas.amax, blas.nrm2].map((reduce) => reduce(gap))).toEqual([
    -4, 3, 7, 4, 5,
  ]);
  expect(blas.sum(gap, Scalar.from(0)).valueSync()).toBe(-1);
  expect(sum(expr`${gap} >= 0`)).toBe(2);
});

test('a mistake is shown at its position', () => {
  const x = Vector.ones(1);
  expect(() => expr`${x} + * 2`).toThrow(failure('ParseError', /expected an operand.*column 6/));
  expect(() => expr`(${x} + y)`).toThrow(failure('ParseError', /unknown name 'y'.*column 7/));
  expect(() => expr`atan2(${x})`).toThrow(failure('ParseError', /takes 2, not 1/));
  expect(() => evaluate(expr`${x.astype('complex128')} < 1`)).toThrow(failure('DTypeError', /abs\(\)/));
});
