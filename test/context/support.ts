import { createContext, releaseContext } from '../../src';

export const list = (x) => [...x.readSync()];

/** Gives a function that makes contexts, each of which is released after its test. */
export function scratchContexts() {
  const made = [];
  afterEach(() => made.splice(0).forEach(({ id }) => releaseContext(id)));
  return (options?) => made[made.push(createContext(options)) - 1];
}

/** The error that `body` throws. */
export function thrownBy(body) {
  try {
    body();
  } catch (error) {
    return error;
  }
  throw new Error('Nothing was thrown');
}
