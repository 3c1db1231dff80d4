import { UnsupportedError } from '../errors';
import type { CLKernel } from '../opencl/program';
import { runSync, type Task } from '../task';
import type { Compiler } from './compiler';

interface BuiltKernel {
  readonly cl: CLKernel;
  readonly groupSize: number;
}

/** A generated kernel, compiled when it is first launched. Its text must work for any power-of-two `GROUP_SIZE`. */
export class LazyKernel {
  #built: BuiltKernel | undefined;

  constructor(
    private readonly compiler: Compiler,
    readonly name: string,
    readonly source: string,
    private readonly wantedGroupSize: number,
  ) {}

  get isBuilt(): boolean {
    return this.#built !== undefined;
  }

  /** Builds on the spot if it must. */
  get ready(): BuiltKernel {
    return this.#built ?? runSync(this.build());
  }

  /** Only a built kernel knows its own limits, so one that turns out too large is built again with smaller groups. */
  *build(): Task<BuiltKernel> {
    const { compiler } = this;
    const [device] = compiler.devices;
    for (let groupSize = this.wantedGroupSize; !this.#built; groupSize /= 2) {
      if (groupSize < 1) {
        throw new UnsupportedError(
          `Kernel ${this.name} needs more local memory than ${device.name} has. Use another device.`,
        );
      }
      const program = yield* compiler.buildCached(`#define GROUP_SIZE ${groupSize}\n${this.source}`);
      const cl = compiler.own(program.createKernel(this.name));
      const { maxWorkGroupSize, localMemory } = cl.limits(device);
      if (groupSize <= maxWorkGroupSize && localMemory <= device.limits.localMemory)
        this.#built = { cl, groupSize };
    }
    return this.#built;
  }
}
