import { show } from '../arguments';
import type { Context } from '../context/context';
import { getContext } from '../context/registry';
import { ArgumentError } from '../errors';
import { inProcess, type Communicator } from './communicator';

/** Contexts of one process that work together. */
export class DeviceGroup {
  /** One for each part, in order. */
  readonly contexts: readonly Context[];
  /** @internal */
  readonly communicator: Communicator = inProcess;

  /** @internal */
  constructor(contexts: readonly Context[]) {
    this.contexts = Object.freeze(contexts);
  }

  /** How many parts it has. */
  get size(): number {
    return this.contexts.length;
  }
}

/** Joins contexts, which may be on different platforms. An ID that is given twice holds two parts. */
export function deviceGroup(ids: readonly number[]): DeviceGroup {
  if (!Array.isArray(ids) || ids.length === 0)
    throw new ArgumentError(`deviceGroup takes an array of one or more context IDs; got ${show(ids)}.`);
  return new DeviceGroup(Array.from<number, Context>(ids, (id) => getContext(id)));
}
