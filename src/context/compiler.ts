import { mkdtempSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { BuildError, DisposedError, OpenCLError } from '../errors';
import type { CLContext } from '../opencl/context';
import type { Device } from '../opencl/device';
import type { CLObject } from '../opencl/object';
import type { CLProgram } from '../opencl/program';
import { wait, type Task } from '../task';
import { binaryKey, loadBinary, storeBinary } from './binary-cache';

/** Builds programs with one set of options, for a device and its sub-devices. */
export class Compiler {
  programsBuilt = 0;
  programsFromCache = 0;
  /** Where the kernel generators keep what they have made for this compiler. */
  readonly generated = new Map<object, Map<string, unknown>>();
  #owned: CLObject[] | undefined = [];

  constructor(
    private readonly cl: CLContext,
    readonly devices: readonly Device[],
    readonly options: string,
  ) {}

  /** Ties an object's life to the context's. */
  own<T extends CLObject>(object: T): T {
    if (!this.#owned) {
      object.dispose();
      throw new DisposedError('context');
    }
    this.#owned.push(object);
    return object;
  }

  /** Builds from source, with `flags` after the context's options. */
  *build(source: string, flags: string, wantsBinary = false): Task<CLProgram> {
    const program = this.own(this.cl.createProgram(source));
    try {
      yield* wait(program.building(this.devices, `${this.options} ${flags}`, wantsBinary));
    } catch (error) {
      if (!(error instanceof OpenCLError)) throw error;
      const [device] = this.devices;
      const path = join(mkdtempSync(join(tmpdir(), 'prater-')), 'program.cl');
      writeFileSync(path, source);
      throw new BuildError(program.log(device) || error.status, this.options, device.name, source, path);
    }
    this.programsBuilt++;
    return program;
  }

  /** Builds generated source, through the disk cache. */
  *buildCached(source: string): Task<CLProgram> {
    const [device] = this.devices;
    const key = binaryKey(device, this.options, source);
    const cached = yield* this.#load(key);
    if (cached) return cached;
    // Warnings about generated code would only reach users' terminals.
    const program = yield* this.build(source, '-w', true);
    const binary = program.binary(device);
    if (binary) storeBinary(key, binary);
    return program;
  }

  release(): void {
    for (const object of this.#owned?.reverse() ?? []) object.dispose();
    this.#owned = undefined;
  }

  *#load(key: string): Task<CLProgram | undefined> {
    const binary = loadBinary(key);
    if (!binary) return undefined;
    try {
      const program = this.own(this.cl.loadProgram(this.devices, binary));
      yield* wait(program.building(this.devices, `${this.options} -w`, false));
      this.programsBuilt++;
      this.programsFromCache++;
      return program;
    } catch (error) {
      if (error instanceof OpenCLError) return undefined;
      throw error;
    }
  }
}
