import fs from 'node:fs';
import path from 'node:path';
import { PassThrough } from 'node:stream';
import { Matrix, SparseMatrix, Vector } from '../../src';
import { dtypeNames } from '../../src/dtype';
import { market, scratchFolder, streamOf } from '../files/market/support';
import { failure } from '../support/numbers';

const scratch = scratchFolder();
const fixture = (name) => path.join(__dirname, '../fixtures/npy', `${name}.npy`);
const list = (x) => [...x.readSync()];
const contents = (x) => [x.dtype, x.shape, list(x)];

test('files written by NumPy load', async () => {
  const counting = [0, 1, 2, 3, 4, 5];
  const loaded = (name) => contents(Matrix.loadSync(fixture(name)));
  expect(loaded('float64')).toEqual(['float64', [2, 3], counting]);
  expect(loaded('fortran-int64')).toEqual(['int64', [2, 3], counting.map(BigInt)]);
  expect(loaded('version-3-int16')).toEqual(['int16', [2, 3], counting]);
  expect(loaded('big-endian-complex64')).toEqual(['complex64', [2, 3], counting.flatMap((re) => [re, -1])]);
  expect(contents(await Vector.load(fixture('bool-vector')))).toEqual(['uint8', [3], [1, 0, 1]]);
});

test.each(['float64', 'fortran-int64'])("%s.npy is saved with NumPy's very bytes", async (name) => {
  const bytes = fs.readFileSync(fixture(name));
  const A = await Matrix.load(streamOf([...bytes].map((byte) => Uint8Array.of(byte))));
  A.saveSync(scratch('copy.NPY'));
  expect(fs.readFileSync(scratch('copy.NPY'))).toEqual(bytes);
});

test.each(dtypeNames)('%s survives a round trip through .npy', async (dtype) => {
  const x = Vector.random(40_000, { dtype, seed: 1 });
  await x.save(scratch('x.npy.gz'));
  const loaded = await Vector.load(scratch('x.npy.gz'));
  expect(loaded.dtype).toBe(dtype);
  expect(Buffer.from(loaded.readSync().buffer).equals(Buffer.from(x.readSync().buffer))).toBe(true);
});

test.each(['A.mtx', 'A.mtx.gz', 'A.npy', 'A.npz'])(
  'views and empty matrices survive a round trip through %s',
  (name) => {
    for (const A of [Matrix.random(4, 3, { dtype: 'complex128' }).H.slice([1]), Matrix.zeros(0, 2)]) {
      A.saveSync(scratch(name));
      expect(contents(Matrix.loadSync(scratch(name)))).toEqual(contents(A));
    }
  },
);

test('a save sees the array as it was at the call, and may go to a stream', async () => {
  for (const format of ['npy', 'npz', 'market', 'csv']) {
    const [x, stream] = [Vector.from([1, 2]), new PassThrough()];
    const saved = x.save(stream, { format });
    x.assign(0).dispose();
    expect(list(await Vector.load(stream))).toEqual([1, 2]);
    await saved;
  }
});

test('a stream may keep the chunks of a large array after the save', async () => {
  const [x, chunks] = [Vector.random(300_000), []];
  const keeper = new PassThrough().on('data', (chunk) => chunks.push(chunk));
  await x.save(keeper, { format: 'npy' });
  expect((await Vector.load(streamOf(chunks))).sub(x).norm()).toBe(0);
});

test('a sparse file loads densely, in the dtype asked for', async () => {
  const text = market('matrix coordinate real symmetric', '2 2 1', '2 1 7');
  expect(contents(await Matrix.load(streamOf([text]), { dtype: 'int8' }))).toEqual([
    'int8',
    [2, 2],
    [0, 7, 7, 0],
  ]);
  expect(list(await Matrix.load(streamOf([text]), { dtype: 'complex64' }))).toEqual([0, 0, 7, 0, 7, 0, 0, 0]);
});

test('files that do not fit are refused with the cause', async () => {
  const good = fs.readFileSync(fixture('float64'));
  const edited = (from, to) => Buffer.from(good.toString('latin1').replace(from, to), 'latin1');
  for (const [bytes, cause] of [
    [good.subarray(0, 40), /inside its header/],
    [good.subarray(0, -1), /48 bytes.*47/],
    [Buffer.concat([good, good]), /more data/],
    [edited('<f8', '|O8'), /element type '\|O8'/],
    [edited('(2, 3), }           ', '(999999999999, 3), }'), /truncated/],
    [edited('(2, 3)', '(2,-3)'), /'shape'/],
    [fs.readFileSync(fixture('structured')), /Structured/],
    [Buffer.from('PK\x03\x04'), /npz/],
  ]) {
    await expect(Matrix.load(streamOf([bytes]))).rejects.toEqual(failure('ParseError', cause));
  }
  expect(() => Vector.loadSync(fixture('float64'))).toThrow(failure('ShapeError', /2×3.*Matrix.load/));
  expect(() => Matrix.loadSync(fixture('big-endian-complex64'), { dtype: 'float32' })).toThrow(
    failure('DTypeError'),
  );
  expect(() => Vector.ones(1).saveSync(scratch('x'), { format: 'xlsx' })).toThrow(
    failure('ArgumentError', /xlsx/),
  );
});

describe('64-bit integers in Matrix Market files', () => {
  const load = async (dtype, ...lines) => list(await Matrix.load(streamOf([market(...lines)]), { dtype }));

  test.each([
    ['int64', [1700000000123456789n, -(2n ** 63n), 2n ** 63n - 1n, -(2n ** 53n) - 1n, -1n, 0n]],
    ['uint64', [2n ** 64n - 1n, 2n ** 53n + 1n, 2n ** 32n]],
  ])('%s survives a round trip', (dtype, values) => {
    Vector.from(values, { dtype }).saveSync(scratch('x.mtx'));
    expect(list(Vector.loadSync(scratch('x.mtx'), { dtype }))).toEqual(values);
  });

  test('they stay exact when summed, mirrored or written with an exponent', async () => {
    const big = 1700000000123456789n;
    const skew = ['matrix coordinate integer skew-symmetric', '2 2 2', `2 1 ${big}`, '2 1 2'];
    expect(await load('int64', ...skew)).toEqual([0n, -big - 2n, big + 2n, 0n]);
    expect(
      await load(
        'int64',
        'matrix array real hermitian',
        '2 2',
        '1',
        `+${big}.0`,
        '-1.700000000123456789D+18',
      ),
    ).toEqual([1n, big, big, -big]);
    expect(await load('uint64', 'matrix coordinate pattern general', '1 2 1', '1 2')).toEqual([0n, 1n]);
  });

  test.each(['9223372036854775808', '1.5', 'nan', '-inf', '1e30'])('%s is refused as int64', async (word) => {
    await expect(load('int64', 'matrix array real general', '1 1', word)).rejects.toEqual(
      failure('DTypeError'),
    );
  });
});

describe('the extension of a saved file', () => {
  const savers = () => [Vector.ones(2), Matrix.ones(2, 2), SparseMatrix.identity(2)];

  test.each(['x.xlsx', 'x.MAT', 'x.json.gz', 'x.mtx.bz2', 'x.tar.gz'])('%s is refused', async (name) => {
    fs.writeFileSync(scratch(name), 'old');
    for (const array of savers()) {
      expect(() => array.saveSync(scratch(name))).toThrow(failure('ArgumentError', /\.mtx/));
      await expect(array.save(scratch(name))).rejects.toEqual(failure('ArgumentError'));
    }
    expect(fs.readFileSync(scratch(name), 'utf8')).toBe('old');
  });

  test.each(['A.npy', 'A.csv'])('%s is refused for a sparse matrix', (name) => {
    expect(() => SparseMatrix.identity(2).saveSync(scratch(name))).toThrow(
      failure('ArgumentError', /toDense/),
    );
  });

  test.each(['x', 'x.gz', 'x.MTX', 'x.mm', 'x.txt', 'step-0.25'])('%s gets Matrix Market', (name) => {
    for (const array of savers()) {
      array.saveSync(scratch(name));
      expect(SparseMatrix.loadSync(scratch(name)).sum()).toBe(array.sum());
    }
  });

  test('gives way to the format option', () => {
    Vector.ones(2).saveSync(scratch('x.rhs'), { format: 'market' });
    expect(fs.readFileSync(scratch('x.rhs'), 'utf8')).toMatch(/^%%MatrixMarket/);
  });
});
