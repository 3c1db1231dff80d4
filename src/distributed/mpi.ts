// The typed binding of native/mpi, and the communicator on it.
import { createRequire } from 'node:module';
import { setImmediate, setTimeout } from 'node:timers/promises';
import { UnsupportedError } from '../errors';
import type { Wait } from '../task';
import { bytesOf, type Communicator, type Letter, type Pending } from './communicator';

/** Where a process stands among all, and among those of its machine. */
export interface Place {
  readonly rank: number;
  readonly size: number;
  readonly localRank: number;
  readonly localSize: number;
}

type Id = number;

export interface MpiAddon {
  initialize(): Place;
  finalize(): void;
  /** Begins to copy `MPI_COMM_WORLD`. */
  duplicate(): [request: Id, communicator: Id];
  free(communicator: Id): void;
  send(communicator: Id, to: number, tag: number, bytes: Uint8Array): Id;
  /** Begins to receive a rank's next message, if that has been announced. */
  receive(communicator: Id, from: number): [request: Id, tag: number] | undefined;
  sum(communicator: Id, doubles: Uint8Array): Id;
  gather(communicator: Id, bytes: Uint8Array, sizes: Int32Array): Id;
  /** What a request has received, once it has ended. It is then forgotten. */
  test(request: Id): ArrayBuffer | undefined;
  /** Sleeps or, for 0, lets other threads have the core. */
  rest(microseconds: number): void;
}

export function loadMpi(): MpiAddon {
  try {
    return createRequire(__filename)('../../build/Release/prater_mpi.node') as MpiAddon;
  } catch (cause) {
    throw new UnsupportedError(
      "Prater's MPI addon is not built, or its MPI library is gone. Install Open MPI or MPICH with its headers " +
        '(on Debian or Ubuntu: sudo apt-get install libopenmpi-dev openmpi-bin), then run: npx prater build',
      { cause },
    );
  }
}

/** The copies of the world that calls have asked for, oldest first. Open MPI hangs if it makes several at once. */
const copying: Pending<unknown>[] = [];

/** A call may be blocking the older ones, so whoever waits for a copy moves theirs on too. */
function copyWorld(mpi: MpiAddon): Pending<Id> {
  let begun: [request: Id, communicator: Id] | undefined;
  const step = (): unknown => mpi.test((begun ??= mpi.duplicate())[0]);
  copying.push(step);
  return () => {
    while (copying.length > 0 && copying[0]()) copying.shift();
    return copying.includes(step) ? undefined : begun?.[1];
  };
}

/** In milliseconds of waiting: up to when the event loop is held, and up to when the core is. */
const [SPIN_MS, POLL_MS] = [0.2, 50];

/** MPI moves its messages on only while it is being asked, so a wait polls. */
export function connectByMpi(mpi: MpiAddon, { rank, size }: Place): Communicator {
  const copy = copyWorld(mpi);
  let id = NaN;
  const pending =
    <T>(request: Id, view: new (received: ArrayBuffer) => T): Pending<T> =>
    () => {
      const received = mpi.test(request);
      return received && new view(received);
    };
  const pause = (waited: number): Wait<unknown> => ({
    sync: () => mpi.rest(waited < POLL_MS ? 0 : 200),
    async: async () => {
      mpi.rest(0);
      if (waited > SPIN_MS) await (waited < POLL_MS ? setImmediate() : setTimeout(1));
    },
  });
  return {
    rank,
    size,
    opening() {
      const made = copy();
      if (made !== undefined) id = made;
      return made;
    },
    send: (to, { isAlarm, bytes }) => pending(mpi.send(id, to, Number(isAlarm), bytes), Uint8Array),
    receive(from) {
      let announced: [request: Id, tag: number] | undefined;
      return (): Letter | undefined => {
        announced ??= mpi.receive(id, from);
        const received = announced && mpi.test(announced[0]);
        return received && { isAlarm: announced?.[1] === 1, bytes: new Uint8Array(received) };
      };
    },
    sum: (terms) => pending(mpi.sum(id, bytesOf(terms)), Float64Array),
    gather: (bytes, sizes) => pending(mpi.gather(id, bytes, sizes), Uint8Array),
    pause,
    [Symbol.dispose]: () => mpi.free(id),
  };
}
