import fc from 'fast-check';
import ndarray from 'ndarray';
import { evaluate, expr, Scalar, sum, Vector } from '../../src';
import * as host from '../support/numbers';
import { expectClose, failure } from '../support/numbers';

const lengths = fc.oneof(fc.constantFrom(0, 1, 31, 32, 33, 255, 256, 257, 513, 4097, 40_001), fc.nat(700));
const list = (x) => [...x.readSync()];

describe.each(host.floatDTypes)('%s', (dtype) => {
  const upload = (values) => Vector.from(host.flat(dtype, values), { dtype });
  const download = (x) => host.pairs(dtype, x.readSync());
  const eps = host.epsilon(dtype);

  test('arithmetic and reductions agree with the host', () => {
    fc.assert(
      fc.property(lengths, fc.nat(), (n, seed) => {
        const [a, b] = [host.randomValues(dtype, n, seed), host.randomValues(dtype, n, seed + 1)];
        const [x, y] = [upload(a), upload(b)];
        for (const [method, oracle] of Object.entries({
          add: host.plus,
          sub: host.minus,
          mul: host.times,
          div: host.over,
        })) {
          const expected = a.map((value, i) => oracle(value, b[i]));
          expectClose(download(x[method](y)), expected, (value) => 8 * eps * host.abs(value));
        }
        const bound = 4 * eps * (n + 1);
        const dot = a.reduce(
          (total, value, i) => host.plus(total, host.times(host.conj(value), b[i])),
          [0, 0],
        );
        expectClose([host.pair(x.dot(y)), host.pair(x.sum())], [dot, a.reduce(host.plus, [0, 0])], bound);
        expectClose([[x.norm(), 0]], [[host.norm(a), 0]], bound);
      }),
      { numRuns: 10 },
    );
  });

  test('the 2-norm neither overflows nor underflows', () => {
    for (const scale of host.isSingle(dtype) ? [1e25, 1e-25, 1e37, 1e12] : [1e200, 1e-200, 1e307, 1e120]) {
      const norm = upload([
        [3 * scale, 0],
        [4 * scale, 0],
      ]).norm();
      expect(Math.abs(norm / (5 * scale) - 1)).toBeLessThan(8 * eps);
    }
    expect(
      upload([
        [Infinity, 0],
        [1, 0],
      ]).norm(),
    ).toBe(Infinity);
    expect(
      upload([
        [NaN, 0],
        [1, 0],
      ]).norm(),
    ).toBeNaN();
  });
});

test('host data keeps its type and is copied', async () => {
  const data = new Float32Array([1, 2, 3]);
  const x = Vector.from(data);
  data[0] = 9;
  expect(await x.read()).toEqual(new Float32Array([1, 2, 3]));
  expect(Vector.from([1]).dtype).toBe('float64');
  expect(list(Vector.from([{ re: 1, im: 2 }]))).toEqual([1, 2]);
  expect(list(Vector.from(new BigInt64Array([-(2n ** 62n)])).add(1))).toEqual([1n - 2n ** 62n]);
  expect(list(Vector.from(ndarray(new Float64Array([1, 2, 3, 4, 5])).step(-2)))).toEqual([5, 3, 1]);
  expect(x.toNdarraySync().get(2)).toBe(3);
});

test('other norms, extremes and the sum of 1 to 1000', () => {
  const x = Vector.from([2, -7, 5]);
  expect([x.norm(1), x.norm(Infinity), x.min(), x.max()]).toEqual([14, 7, -7, 5]);
  expect(Vector.from([1, NaN, 3]).max()).toBeNaN();
  expect(Vector.zeros(0).norm(Infinity)).toBe(0);
  expect(Vector.from(Array.from({ length: 1000 }, (_, i) => i + 1)).sum()).toBe(500500);
});

test("slices follow Python's rules, and overlapping operands are read first", () => {
  const end = fc.option(fc.integer({ min: -12, max: 12 }), { nil: undefined });
  fc.assert(
    fc.property(end, end, fc.constantFrom(1, 2, 3, -1, -2), (start, stop, step) => {
      const values = [0, 1, 2, 3, 4, 5, 6, 7, 8, 9];
      const at = (index) => (index < 0 ? index + 10 : index);
      const inside = (i) =>
        step > 0
          ? i >= at(start ?? 0) && i < at(stop ?? 10)
          : i <= at(start ?? 9) && (stop === undefined || i > at(stop));
      const picked = (step > 0 ? values : values.toReversed())
        .filter(inside)
        .filter((_, k) => k % step === 0);
      const x = Vector.from(values);
      const view = x.slice(start, stop, step);
      expect(list(view)).toEqual(picked);

      view.assign(expr`${view} + 10 * ${x.slice(0, picked.length)}`);
      picked.forEach((index, k) => (values[index] += 10 * k));
      expect(list(x)).toEqual(values);
    }),
    { numRuns: 100 },
  );
});

test('expressions fuse, nest and take device scalars', () => {
  const x = Vector.from([-2, 0.5, 4]);
  const { context } = x;
  const before = context.stats.launches;
  const y = evaluate(expr`${expr`${x} > 0 ? 1 / ${x} : 0`} * ${Scalar.from(3)} + ${1}`);
  expect(context.stats.launches - before).toBe(1);
  expect(list(y)).toEqual([1, 7, 1.75]);
  expect(sum(expr`${x} * ${y}`)).toBe(8.5);

  const counter = Scalar.from(1);
  expect(counter.assign(expr`${counter} * 2 + 1`).valueSync()).toBe(3);
});

test('a seed fixes random values', () => {
  const [a, b, c] = [1, 1, 2].map((seed) => Vector.random(4000, { seed }));
  expect(list(a)).toEqual(list(b));
  expect(list(a)).not.toEqual(list(c));
  expect(Math.abs(a.sum() / 4000 - 0.5)).toBeLessThan(0.03);
});

test('an async read sees the vector as it was at the call', async () => {
  const x = Vector.from([1, 2, 3, 4]);
  const reads = [x.read(), x.slice(undefined, undefined, -2).read()];
  x.write([0, 0, 0, 0]);
  x.dispose();
  expect((await Promise.all(reads)).map((values) => [...values])).toEqual([
    [1, 2, 3, 4],
    [4, 2],
  ]);
});

test('a view keeps its storage alive', () => {
  const x = Vector.from([1, 2, 3]);
  const view = x.slice(1);
  x.dispose();
  x.dispose();
  Vector.zeros(3);
  expect(list(view)).toEqual([2, 3]);
  expect(() => x.sum()).toThrow(failure('DisposedError'));
});

test('bad input is named', () => {
  const x = Vector.ones(3);
  expect(() => x.add(Vector.ones(4))).toThrow(failure('ShapeError', /\[3\] and \[4\]/));
  expect(() => x.add(Vector.ones(3, { dtype: 'float32' }))).toThrow(failure('DTypeError', /astype/));
  expect(() => x.write([1, 2])).toThrow(failure('ShapeError'));
  expect(() => x.add('1')).toThrow(failure('ArgumentError'));
  expect(() => Vector.zeros(-1)).toThrow(failure('ShapeError'));
  expect(() => Vector.zeros(1, { type: 'float32' })).toThrow(failure('ArgumentError', /'type'/));
  expect(() => Vector.from([1, null])).toThrow(failure('ArgumentError', /null/));
  expect(() => Vector.from([300], { dtype: 'uint8' })).toThrow(failure('DTypeError', /300/));
  expect(() => evaluate(expr`${x} + sine(${x})`)).toThrow(failure('ParseError', /sine.*column 6/));
  expect(() => evaluate(expr`${x} + ${'1; }'}`)).toThrow(failure('ArgumentError'));
});
