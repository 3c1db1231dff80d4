import { expectSuccess, onRanks } from './launch';

describe('a fault on rank 1 ends the call on all ranks, and the next call works', () => {
  const faults = {
    'a short b': ['prater.solve(A, rank === 1 ? [1] : ones)', 'ShapeError', /length 60; got 1/],
    'a NaN in its part of b': [
      'prater.solve(A, rank === 1 ? ones.with(25, NaN) : ones)',
      'ArgumentError',
      /b is not finite/,
    ],
    'an unknown option': ['prater.solve(A, ones, rank === 1 ? { tol: 1 } : {})', 'ArgumentError', /'tol'/],
    'another tolerance': [
      'prater.solve(A, ones, { rtol: rank === 1 ? 1e-3 : 1e-6 })',
      'ArgumentError',
      /rank 1 .* rtol 0.001/,
    ],
    'another call': [
      'rank === 1 ? A.matvec(ones) : prater.solve(A, ones)',
      'ArgumentError',
      /rank 1 multiplies/,
    ],
    'a column out of range': [
      'prater.DistributedMatrix.fromLocalRows(world, { rowPointers: [0, 1], columnIndices: [rank === 1 ? 2 ** 33 : 0], values: [1] })',
      'ShapeError',
      /8589934592/,
    ],
    'a singular block': [
      `prater.solve(prater.DistributedMatrix.fromLocalRows(world, { rowPointers: [0, 1], columnIndices: [rank], values: [rank - 1] }),
         [1, 1, 1], { preconditioner: 'ilu0' })`,
      'SingularMatrixError',
      /row 1 of A/,
    ],
    'an abort before the call': [
      'prater.solve(A, ones, { signal: rank === 1 ? AbortSignal.abort() : undefined })',
      'AbortError',
      /abort/,
    ],
    'an abort on the way': [
      'prater.solve(A, ones, { signal: stop.signal, onProgress: () => rank === 1 && stop.abort(new RangeError("enough")) })',
      'RangeError',
      /enough/,
    ],
    'an error between two halo exchanges': [
      `prater.solveSync(A, ones, { preconditioner: ({ shape, dtype }) => ({ shape, dtype, apply(x, y) {
         if (rank === 1 && ++applications === 5) throw new TypeError('mine');
         y.assign(x);
       } }) })`,
      'TypeError',
      /mine/,
    ],
  };
  let results;
  beforeAll(() => {
    const attempts = Object.entries(faults).map(
      ([name, [call]]) =>
        `found['${name}'] = [await outcomeOf(() => ${call}), prater.solveSync(A, ones).iterations];`,
    );
    const body = `const [A, stop, found] = [line(), new AbortController(), {}];
      let applications = 0;
      ${attempts.join('\n')}
      return found;`;
    ({ results } = expectSuccess(onRanks(3, body)));
  });

  test.each(Object.entries(faults))('%s', (fault, [, name, message]) => {
    const isOurs = /Shape|Argument|Singular/.test(name);
    for (const found of results)
      expect(found[fault]).toEqual([{ name, message: expect.stringMatching(message), isOurs }, 30]);
  });
});

test('a rank that has exited is missed', () => {
  const { results } = expectSuccess(
    onRanks(2, 'const A = line(); if (rank === 0) return outcomeOf(() => prater.solve(A, ones));'),
  );
  expect(results[0].message).toMatch(/rank 1 is exiting/);
});

test.each([
  [
    'is killed',
    "prater.solveSync(line(), ones, { onProgress: () => rank === 1 && process.kill(process.pid, 'SIGKILL') })",
    /./,
  ],
  [
    'exits',
    'prater.solveSync(line(), ones, { onProgress: () => rank === 1 && process.exit(0) })',
    /rank 1 is exiting in the middle/,
  ],
  ['throws outside any call', "if (rank === 1) throw new Error('mine'); line()", /mine/],
])('the job fails if a rank %s', (_, body, message) => {
  const { status, stdout, stderr, results } = onRanks(3, body);
  expect(status).toBeGreaterThan(0);
  expect(stdout + stderr).toMatch(message);
  expect(results).toEqual([undefined, undefined, undefined]);
});

test("another MPI's launcher is noticed", () => {
  const { status, stderr } = onRanks(2, '', process.env.PRATER_TEST_FOREIGN_MPIRUN);
  expect(status).toBeGreaterThan(0);
  expect(stderr).toMatch(/built with another MPI/);
});
