import { createContext, currentContext, deviceGroup, distribute } from '../../src';
import * as host from '../support/numbers';
import { downloadMatrix, relativeResidual } from '../support/sparse';

export const contexts = [currentContext(), createContext()];

export const groupOf = (size) =>
  deviceGroup(Array.from({ length: size }, (_, rank) => contexts[rank % 2].id));

export const split = (A, weights) => distribute(A, groupOf(weights.length), { weights });

export const residualOf = (A, x, b) =>
  relativeResidual(downloadMatrix(A), host.pairs(A.dtype, x.readSync()), host.pairs(A.dtype, b));

export const sideFor = ({ dtype, shape }) => host.flat(dtype, host.randomValues(dtype, shape[0], 1));
