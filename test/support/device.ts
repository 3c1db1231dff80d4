// What the device under test can take. A *.kernels.test.ts file uses these, so that it passes on every rig.
import { currentDevice } from '../../src';
import { floatDTypes, isSingle } from './numbers';

const { features, name } = currentDevice();

/** The floating dtypes that the device computes in. */
export const deviceDTypes = floatDTypes.filter((dtype) => features.fp64 || isSingle(dtype));

/** The widest real dtype that it has. */
export const real = features.fp64 ? 'float64' : 'float32';

/** Picks a size or a count: a simulator runs about a thousand times slower than a processor. */
export const sized = (usual, simulated) => (/oclgrind/i.test(name) ? simulated : usual);
