import fc from 'fast-check';
import { blas, cholesky, expr, lu, Matrix, Scalar, SparseMatrix, Vector } from '../../../src';
import { GeneratedKernel } from '../../../src/kernels/kernel';
import { Formula } from '../../../src/vector/formula';
import { list, scratchContexts } from '../../context/support';
import { failure } from '../../support/numbers';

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

/** Arrays of one layout at varying places in `memory`, so that they may also overlap. */
const carve = (memory, offset, shape) =>
  shape.length === 1
    ? memory.slice(offset, offset + shape[0])
    : new Matrix(memory.viewing(offset, shape, [shape[1], 1]));

const operations = {
  axpby: [[[3], [3]], (alpha, beta, x, y) => blas.axpby(alpha, x, beta, y)],
  gemv: [[[3, 3], [3], [3]], (alpha, beta, A, x, y) => blas.gemv(alpha, A, x, beta, y)],
  ger: [[[3], [3], [3, 3]], (alpha, _, x, y, A) => blas.ger(alpha, x, y, A)],
  gemm: [Array(3).fill([3, 3]), (alpha, beta, A, B, C) => blas.gemm(alpha, A, B, beta, C)],
};

describe.each([
  ['int64', [0n, 1n, 3n, -(2n ** 60n) - 1n]],
  ['complex128', [0, -0, 1, 3, { re: 0, im: 0 }, { re: 0, im: 1 }, { re: 3, im: -2 }]],
])('in %s', (dtype, factors) => {
  test.each(Object.keys(operations))('%s gives the same bits by its launch template as without', (name) => {
    const [shapes, operation] = operations[name];
    const start = Vector.random(20, { dtype, seed: 1 });
    const factor = fc.constantFrom(...factors);
    const place = fc.record({ buffer: fc.nat(2), offset: fc.constantFrom(0, 1, 10) });
    const call = fc.tuple(factor, factor, fc.tuple(...shapes.map(() => place)));
    const outcome = ([alpha, beta, places], drive) => {
      const buffers = [1, 2, 3].map(() => start.clone());
      const arrays = places.map(({ buffer, offset }, k) => carve(buffers[buffer], offset, shapes[k]));
      drive(() => operation(alpha, beta, ...arrays));
      return buffers.map(list);
    };
    const recorded = (body) => start.context.record(body).replay();
    fc.assert(
      fc.property(
        call,
        (args) => void expect(outcome(args, (body) => body())).toEqual(outcome(args, recorded)),
      ),
      { numRuns: 300 },
    );
  });
});

test('a repeated operation plans nothing, counts its launches, and gives its temporaries back', () => {
  const context = newContext();
  const x = Vector.ones(200_000, { context: context.id });
  const { bytesInUse } = context.stats;
  const prepare = jest.spyOn(Formula.prototype, 'prepare');
  const launches = [1, 2, 3, 4].map((scale) => {
    const before = context.stats.launches;
    expect(blas.sum(expr`${scale} * ${x}`)).toBe(scale * 200_000);
    return context.stats.launches - before;
  });
  expect(prepare).toHaveBeenCalledTimes(2);
  expect(launches).toEqual([2, 2, 2, 2]);
  expect(context.stats.bytesInUse).toBe(bytesInUse);
  prepare.mockRestore();
});

test('a launch template follows the build options', () => {
  const context = newContext();
  const x = Vector.ones(2, { context: context.id });
  for (let round = 0; round < 3; round++) blas.scal(2, x);
  context.buildOptions = '-cl-no-such-option';
  expect(() => blas.scal(2, x)).toThrow(failure('BuildError'));
});

test.each([lu, cholesky])(
  'a repeated factorization is replayed, though its report holds two dtypes',
  (factorize) => {
    const A = Matrix.identity(40);
    for (let call = 0; call < 3; call++) factorize(A).dispose();
    const launch = jest.spyOn(GeneratedKernel.prototype, 'launchWith');
    factorize(A).dispose();
    expect(launch).not.toHaveBeenCalled();
    launch.mockRestore();
  },
);

test('factorizations of one size do not share their results', () => {
  for (const scale of [1, 2, 4, 8]) {
    using A = Matrix.from([
      [0, scale],
      [2 * scale, 0],
    ]);
    expect(list(lu(A).solve([8, 32]))).toEqual([16 / scale, 8 / scale]);
  }
});
