// An error on its way to other ranks.
import { types } from 'node:util';
import { show } from '../arguments';
import * as errors from '../errors';

/** An error's name, message and other plain fields. */
interface Fields {
  readonly name: string;
  readonly message: string;
}

export interface Cause {
  /** Where it was first thrown. */
  readonly rank: number;
  readonly fields: Fields;
}

const relayed = new WeakMap<object, Cause>();

/** Whether it only stands for another rank's error. */
export const isRelayed = (error: unknown): boolean => relayed.has(Object(error) as object);

export const causeOf = (error: unknown, rank: number): Cause =>
  relayed.get(Object(error) as object) ?? { rank, fields: fieldsOf(error) };

export const areAlike = ({ fields: a }: Cause, { fields: b }: Cause): boolean =>
  a.name === b.name && a.message === b.message;

/** Anything can be thrown, or be the reason of an abort. */
function fieldsOf(error: unknown): Fields {
  const { name, message, ...fields } = Object(error) as Partial<Fields>;
  if (typeof name !== 'string' || typeof message !== 'string') return { name: 'Error', message: show(error) };
  const plain = Object.entries(types.isNativeError(error) ? fields : {}).filter(([, value]) =>
    ['string', 'number'].includes(typeof value),
  );
  return { ...Object.fromEntries(plain), name, message };
}

/** An error of the same name and, if that is one of Prater's, of the same class. */
export function relay(cause: Cause): Error {
  const { message, ...fields } = cause.fields;
  const error = Object.assign(new Error(`On rank ${cause.rank}: ${message}`), fields);
  const kind = Object.entries(errors).find(([name]) => name === fields.name)?.[1];
  relayed.set(error, cause);
  return kind ? (Object.setPrototypeOf(error, kind.prototype) as Error) : error;
}
