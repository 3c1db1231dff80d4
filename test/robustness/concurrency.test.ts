import {
  amg,
  createContext,
  createSolver,
  currentDevice,
  gallery,
  solve,
  Vector,
  withContext,
} from '../../src';

const settings = [
  { method: 'cg', preconditioner: 'jacobi' },
  { method: 'bicgstab', preconditioner: 'ilu0' },
  { method: 'gmres', preconditioner: 'none' },
  { method: 'minres', preconditioner: 'none' },
  { method: 'direct' },
];

test('200 solves at once on a new context give the bits that each gives alone', async () => {
  const context = createContext({ devices: [currentDevice()] });
  const queues = [context.queue, context.addQueue()];
  const where = { context: context.id };
  const matrices = [9, 20, 33].map((side) => gallery.poisson([side, side], where));
  const shared = matrices.map((A) => ({ preconditioner: amg(A), solver: createSolver(A, settings[0]) }));

  async function solution(index) {
    const A = matrices[index % 3];
    const { preconditioner, solver } = shared[index % 3];
    using b = Vector.random(A.shape[0], { ...where, seed: index });
    const options = [...settings, { preconditioner }][index % 7];
    const solving = withContext({ id: context.id, queue: queues[index % 2] }, () =>
      options ? solve(A, b, options) : solver.solve(b),
    );
    b.assign(NaN);
    using result = await solving;
    return Buffer.from((await result.x.read()).buffer).toString('base64');
  }

  const indices = Array.from({ length: 200 }, (_, index) => index);
  const together = await Promise.all(indices.map(solution));
  const { bytesInUse } = context.stats;
  for (const index of indices) expect([index, await solution(index)]).toEqual([index, together[index]]);
  expect(context.stats.bytesInUse).toBe(bytesInUse);
});
