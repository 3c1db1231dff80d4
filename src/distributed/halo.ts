import { hostArray, partsOf, type FloatDType } from '../dtype';
import { Resources } from '../resources';
import type { Task } from '../task';
import { gatherInto } from '../vector/gather';
import { Vector } from '../vector/vector';
import type { Message, Values } from './communicator';
import type { Partition } from './partition';

/** What one part sends: the positions of the elements, and how many in turn go to which rank. */
interface Outbox {
  readonly positions: Vector;
  readonly routes: readonly { readonly to: number; readonly count: number }[];
}

/** Brings each part the elements of a vector that its rows read from other parts. */
export class Halo {
  readonly #outboxes: readonly Outbox[];

  /** `ghosts` has those elements' indices for each part, in ascending order. The positions go to `owner`. */
  constructor(
    private readonly partition: Partition,
    private readonly dtype: FloatDType,
    private readonly ghosts: readonly Int32Array[],
    owner: Resources,
  ) {
    const { parts } = partition;
    this.#outboxes = parts.map(({ context, start, end }) => {
      const wanted = ghosts.map((columns) => columns.filter((column) => column >= start && column < end));
      const positions = Int32Array.from(
        wanted.flatMap((columns) => [...columns]),
        (column) => column - start,
      );
      const routes = wanted.map(({ length }, index) => ({ to: parts[index].rank, count: length }));
      return {
        positions: owner.own(Vector.upload(positions, 'int32', context)),
        routes: routes.filter(({ count }) => count > 0),
      };
    });
  }

  /** Fetches from the devices what the blocks of a vector owe each other. */
  *collect(blocks: readonly Vector[]): Task<Message[]> {
    const { partition, dtype } = this;
    using memory = new Resources();
    const packed = this.#outboxes.map(({ positions }, index) => {
      const target = memory.own(Vector.allocate(positions.length, dtype, positions.context));
      return target.length > 0 ? gatherInto(target, blocks[index], positions) : target;
    });
    partition.flush();
    const messages: Message[] = [];
    for (const [index, { rank }] of partition.parts.entries()) {
      const values = yield* packed[index].reading();
      let offset = 0;
      for (const { to, count } of this.#outboxes[index].routes)
        messages.push({
          from: rank,
          to,
          values: values.subarray(offset, (offset += count * partsOf(dtype))),
        });
    }
    return messages;
  }

  /** Gives the values of each part's ghosts. */
  *deliver(outgoing: readonly Message[]): Task<Values[]> {
    const { group, parts } = this.partition;
    const incoming = yield* group.communicator.exchange(outgoing);
    return parts.map(({ rank }, index) => {
      const received = hostArray(this.dtype, this.ghosts[index].length);
      let offset = 0;
      for (const { values } of incoming.filter(({ to }) => to === rank)) {
        received.set(values, offset);
        offset += values.length;
      }
      return received;
    });
  }
}
