import { runAsync, runSync, wait } from '../src/task';

const fail = () => {
  throw new Error('no');
};

function* recovering() {
  const first = yield* wait({ sync: () => 'sync', async: async () => 'async' });
  try {
    return yield* wait({ sync: fail, async: async () => fail() });
  } catch (error) {
    return `${first} ${error.message}`;
  }
}

test('both drivers hand results and errors back to the task', async () => {
  expect(runSync(recovering())).toBe('sync no');
  expect(await runAsync(recovering())).toBe('async no');
});
