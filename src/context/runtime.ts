import type { CLContext } from '../opencl/context';
import type { Device } from '../opencl/device';
import type { CLQueue } from '../opencl/queue';
import { memo } from '../memo';
import { runSync, wait, type Task } from '../task';
import { Compiler } from './compiler';
import type { Context } from './context';
import { Dispatcher } from './dispatcher';
import { Pool } from './pool';
import { Queue } from './queue';
import { Staging } from './staging';

/** The driver objects behind a context that has come to life. It owns one reference to each. */
export class Runtime {
  /** The queues that run kernels. */
  readonly queues: Queue[] = [];
  readonly pool: Pool;
  readonly dispatcher = new Dispatcher(this);
  readonly staging: Staging;

  readonly #allQueues: Queue[] = [];
  readonly #transferQueues = { upload: new Map<Device, Queue>(), download: new Map<Device, Queue>() };
  readonly #compilers = new Map<Device, Map<string, Compiler>>();

  /** A device that comes without a queue gets one. */
  constructor(
    readonly context: Context,
    readonly cl: CLContext,
    readonly devices: readonly Device[],
    queues: readonly CLQueue[],
    memoryLimit: number | undefined,
  ) {
    this.pool = new Pool(this, memoryLimit);
    this.staging = new Staging(cl);
    for (const device of devices) {
      const given = queues.filter((queue) => queue.device === device);
      for (const queue of given.length > 0 ? given : [cl.createQueue(device)]) this.addQueue(queue);
    }
  }

  get compilers(): Compiler[] {
    return [...this.#compilers.values()].flatMap((byOptions) => [...byOptions.values()]);
  }

  addQueue(cl: CLQueue): Queue {
    const queue = new Queue(cl, this.#allQueues);
    this.queues.push(queue);
    return queue;
  }

  transferQueue(direction: 'upload' | 'download', device: Device): Queue {
    return memo(
      this.#transferQueues[direction],
      device,
      () => new Queue(this.cl.createQueue(device), this.#allQueues),
    );
  }

  compiler({ root }: Device, options: string): Compiler {
    const byOptions = memo(this.#compilers, root, () => new Map<string, Compiler>());
    return memo(
      byOptions,
      options,
      () =>
        new Compiler(
          this.cl,
          this.devices.filter((device) => device.root === root),
          options,
        ),
    );
  }

  *finish(): Task<void> {
    yield* this.dispatcher.settle();
    yield* wait<unknown>({
      sync: () => this.drain(),
      async: () => Promise.all(this.#allQueues.map((queue) => queue.cl.finish())),
    });
  }

  finishSync(): void {
    this.dispatcher.unrecorded(() => runSync(this.finish()));
  }

  /** Blocks for the work that the driver already has, and leaves the backlog alone. */
  drain(): void {
    for (const queue of this.#allQueues) queue.cl.finishSync();
  }

  release(): void {
    try {
      this.finishSync();
    } finally {
      for (const part of [this.dispatcher, this.pool, this.staging, ...this.compilers, ...this.#allQueues])
        part.release();
      this.cl.dispose();
    }
  }
}
