import type { Context } from '../context/context';
import { Resources } from '../resources';
import type { Task } from '../task';
import { gatherInto } from '../vector/gather';
import { Vector } from '../vector/vector';
import type { Channel, Line } from './channel';
import { bytesOf, joined, valuesOf } from './communicator';
import { fill, meet, spanOf } from './meeting';
import { firstWhere, ownerOf, startsOf } from './partition';

/** Brings each rank its ghosts: the elements of a vector that its rows read from other ranks. */
export class Halo extends Resources {
  readonly #positionsOnDevice: Vector;

  private constructor(
    context: Context,
    /** The ranks that hold its ghosts, in ascending order. */
    private readonly senders: readonly number[],
    private readonly receivers: readonly number[],
    /** The elements that it sends, and where those for each receiver begin. */
    private readonly positions: Int32Array,
    private readonly offsets: readonly number[],
  ) {
    super();
    this.#positionsOnDevice = this.own(Vector.upload(positions, 'int32', context));
  }

  /** Tells the other ranks which of their elements this one needs. `ghosts` ascends. */
  static *plan(
    channel: Channel,
    starts: readonly number[],
    ghosts: Float64Array,
    context: Context,
  ): Task<Halo> {
    const wishes = [];
    for (let first = 0; first < ghosts.length;) {
      const rank = ownerOf(starts, ghosts[first]);
      const end = firstWhere(ghosts.length, (place) => ghosts[place] >= starts[rank + 1]);
      const wanted = new Int32Array(ghosts.subarray(first, end).map((column) => column - starts[rank]));
      wishes.push({ rank, bytes: bytesOf(wanted) });
      first = end;
    }
    const orders = yield* channel.deliver(wishes);
    const offsets = startsOf(orders.map(({ bytes }) => bytes.length / Int32Array.BYTES_PER_ELEMENT));
    const positions = valuesOf(joined(orders.map(({ bytes }) => bytes)), 'int32');
    const [senders, receivers] = [wishes, orders].map((parcels) => parcels.map(({ rank }) => rank));
    return new Halo(context, senders, receivers, positions, offsets);
  }

  /** Queues the exchange for `x`. The work that `meanwhile` queues runs while the elements travel. */
  share(line: Line, x: Vector, ghosts: Vector, meanwhile: () => void): void {
    if (this.senders.length + this.receivers.length === 0) return meanwhile();
    const { context, dtype } = x;
    using outbox = Vector.allocate(this.positions.length, dtype, context);
    if (outbox.length > 0) gatherInto(outbox, x, this.#positionsOnDevice);
    const inbox = spanOf(ghosts);
    const swap = (outgoing: Uint8Array): Task<Uint8Array[]> => this.#swap(line.channel, outgoing);
    meet(context, {
      reads: [spanOf(outbox)],
      writes: [inbox],
      meanwhile,
      *attend([outgoing]) {
        fill(inbox, ...(yield* swap(outgoing)));
      },
    });
  }

  /** The same exchange on the host, for a number that each row has. */
  *shareNumbers(channel: Channel, numberOf: (row: number) => number): Task<Float64Array> {
    const pieces = yield* this.#swap(channel, bytesOf(new Float64Array(this.positions).map(numberOf)));
    return valuesOf(joined(pieces), 'float64');
  }

  #swap(channel: Channel, outgoing: Uint8Array): Task<Uint8Array[]> {
    const { offsets, positions } = this;
    const bytesEach = outgoing.length / positions.length;
    const parcels = this.receivers.map((rank, index) => ({
      rank,
      bytes: outgoing.subarray(offsets[index] * bytesEach, offsets[index + 1] * bytesEach),
    }));
    return channel.exchange(parcels, this.senders);
  }
}
