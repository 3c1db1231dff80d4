import { createContext, currentDevice, releaseContext, withContext } from '../../../src';
import { profileOf, setProfile } from '../../../src/context/profile';
import { randomSource } from '../../support/numbers';
import { expectProduct, uploadMatrix } from '../../support/sparse';

test("a GPU's product is right where a few columns hold most entries", () => {
  const [n, next] = [120_000, randomSource(1)];
  const skewed = () => (Math.floor(next() ** 5 * n) * 7919) % n;
  const matrix = {
    shape: [n, n],
    entries: Array.from({ length: 1_400_000 }, () => [skewed(), skewed(), [next(), 0]]),
  };
  const device = currentDevice();
  const usual = profileOf(device);
  if (usual.style === 'cpu') setProfile(device, { style: 'gpu', groupSize: 32 });
  const { id } = createContext();
  try {
    const A = withContext(id, () => uploadMatrix('float64', matrix));
    expect(A.fusion.args.popular_x.length).toBeGreaterThan(1000);
    withContext(id, () => expectProduct(A, matrix));
  } finally {
    releaseContext(id);
    setProfile(device, usual);
  }
});
