import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { currentContext, Matrix, tune, tuneSync } from '../../../../src';
import { candidates } from '../../../../src/matrix/dense/gemm/tilings';
import { storeChoices, storedChoices, tilingFor, tuningFile } from '../../../../src/matrix/dense/gemm/tuning';
import { failure } from '../../../support/numbers';

const home = mkdtempSync(join(tmpdir(), 'prater-tune-'));
const usualHome = process.env.PRATER_CACHE_DIR;
const small = { dtypes: ['float32'], size: 70 };
const inForce = () => tilingFor(currentContext(), 'complex64', 'large').key;

beforeEach(() => (process.env.PRATER_CACHE_DIR = mkdtempSync(join(home, 'cache-'))));
afterAll(() => {
  process.env.PRATER_CACHE_DIR = usualHome;
  rmSync(home, { recursive: true });
});

test('every tiling gives the right product, and the winner is stored and used', async () => {
  const onProgress = jest.fn();
  storeChoices(currentContext().device, { 'float64 large': 'kept' });
  const { file, choices } = await tune({ ...small, onProgress });
  expect(choices.flatMap(({ rejected }) => rejected)).toEqual([]);
  expect(JSON.parse(readFileSync(file, 'utf8'))).toMatchObject({
    'float32 large': choices[0].tiling,
    'float64 large': 'kept',
  });
  expect(inForce()).toBe(choices[0].tiling);
  expect(onProgress).toHaveBeenLastCalledWith({
    done: onProgress.mock.calls.length,
    total: onProgress.mock.calls.length,
  });
  expect(
    new Set(
      Matrix.ones(99, 99, { dtype: 'float32' })
        .matmul(Matrix.ones(99, 99, { dtype: 'float32' }))
        .readSync(),
    ),
  ).toEqual(new Set([99]));
});

test('a stored choice counts only if it names a candidate', () => {
  const context = currentContext();
  const [usual, other] = candidates(context, 'float32', 'large');
  storeChoices(context.device, { 'float32 large': other.key });
  expect(inForce()).toBe(other.key);
  storeChoices(context.device, { 'float32 large': 'tiled 0x0; }' });
  expect(inForce()).toBe(usual.key);
  for (const damaged of ['{"float32', 'null']) {
    writeFileSync(tuningFile(context.device), damaged);
    expect(storedChoices(context.device)).toEqual({});
  }
});

test('an abort stores nothing', () => {
  expect(() => tuneSync({ ...small, signal: AbortSignal.abort('enough') })).toThrow('enough');
  expect(existsSync(tuningFile(currentContext().device))).toBe(false);
});

test('bad options and a cache that cannot be written are explained', () => {
  expect(() => tuneSync({ dtypes: ['int8'] })).toThrow(failure('ArgumentError', /float64, float32/));
  expect(() => tuneSync({ size: 0 })).toThrow(failure('ArgumentError', /size/));
  process.env.PRATER_CACHE_DIR = __filename;
  expect(() => tuneSync(small)).toThrow(failure('FileError', /PRATER_CACHE_DIR/));
});
