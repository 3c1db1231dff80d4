import { expr, releaseContext, Vector } from '../../../src';

afterAll(() => releaseContext(0));

test('a buffer of more than 4 GiB is written, computed on and read to its end', async () => {
  const length = 2 ** 29 + 3;
  const host = new Float64Array(length);
  const places = [0, 2 ** 28, 2 ** 29, length - 1];
  places.forEach((place, index) => (host[place] = index + 1));
  using x = Vector.from(host);
  x.assign(expr`${x} + 1`);
  expect([x.sum(), ...x.slice(-1).readSync()]).toEqual([length + 10, 5]);
  await x.read(host);
  expect([1, ...places].map((place) => host[place])).toEqual([1, 2, 3, 4, 5]);
});
