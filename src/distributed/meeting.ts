// Communication as a step of a recording. Code that only queues work, such as a formula or a multigrid cycle, can so
// include it, and the kernels between two meetings are replayed by one native call.
import { Command } from '../context/command';
import type { Context } from '../context/context';
import { Recording } from '../context/recording';
import type { Storage } from '../context/storage';
import { startDownload, upload } from '../context/transfer';
import { dtypes } from '../dtype';
import { memo } from '../memo';
import { Resources } from '../resources';
import type { Task } from '../task';
import type { Vector } from '../vector/vector';

/** Device memory, in bytes. */
export interface Span {
  readonly storage: Storage;
  readonly offset: number;
  readonly bytes: number;
}

/** Of a packed vector, which a recording may outlive. */
export function spanOf({ storage, offset, length, dtype }: Vector): Span {
  const { bytes } = dtypes[dtype];
  return { storage, offset: offset * bytes, bytes: length * bytes };
}

/** Fills a span with pieces, one after another. */
export function fill({ storage, offset }: Span, ...pieces: ArrayBufferView[]): void {
  pieces.reduce((at, piece) => (upload(storage, at, piece), at + piece.byteLength), offset);
}

export interface Agenda {
  /** What to bring to the host. */
  readonly reads: readonly Span[];
  /** The other memory that `attend` uses. */
  readonly writes: readonly Span[];
  /** Queues what the device can do meanwhile. */
  readonly meanwhile?: () => void;
  /** It only borrows the bytes of `reads`. */
  attend(contents: Uint8Array[]): Task<void>;
}

class Meeting extends Command {
  constructor(
    private readonly context: Context,
    private readonly agenda: Agenda,
    private readonly meanwhile: Recording,
  ) {
    const spans = [...agenda.reads, ...agenda.writes].map(({ storage }) => storage);
    super(
      'meeting',
      [],
      [...spans, ...meanwhile.commands.flatMap(({ reads, writes }) => [...reads, ...writes])],
    );
  }

  encode(): never {
    throw new Error('A meeting cannot go on a queue');
  }

  *attend(): Task<void> {
    using memory = new Resources();
    const downloads = [];
    for (const { storage, offset, bytes } of this.agenda.reads)
      downloads.push(memory.own(yield* startDownload(storage, offset, bytes)));
    this.meanwhile.replay();
    this.context.queue.cl.flush();
    const contents: Uint8Array[] = [];
    for (const download of downloads.toReversed()) contents.unshift(yield* download.arrival());
    yield* this.agenda.attend(contents);
  }
}

/** Commands whose operands another recording holds. */
function borrowing(context: Context, commands: readonly Command[]): Recording {
  const recording = new Recording(context);
  for (const command of commands) recording.commands.push(command);
  return recording;
}

/** Adds a meeting to the recording that is being made. */
export function meet(context: Context, agenda: Agenda): void {
  using meanwhile = context.record(() => agenda.meanwhile?.());
  context.runtime.dispatcher.run(new Meeting(context, agenda, borrowing(context, meanwhile.commands)));
}

const scripts = new WeakMap<Recording, (Recording | Meeting)[]>();

/** Replays a recording that holds meetings, up to one after which `isOver`. */
export function* perform(context: Context, recording: Recording, isOver = (): boolean => false): Task<void> {
  for (const step of memo(scripts, recording, () => cutAtMeetings(context, recording))) {
    if (isOver()) return;
    if (step instanceof Meeting) yield* step.attend();
    else step.replay();
  }
}

/** Runs work that may hold meetings, unless it is being recorded. */
export function* performing(context: Context, queue: () => void, isOver?: () => boolean): Task<void> {
  if (context.runtime.dispatcher.isRecording) {
    queue();
    return;
  }
  using recording = context.record(queue);
  yield* perform(context, recording, isOver);
}

function cutAtMeetings(context: Context, { commands }: Recording): (Recording | Meeting)[] {
  const steps: (Recording | Meeting)[] = [];
  let run: Command[] = [];
  for (const command of commands) {
    if (command instanceof Meeting) {
      steps.push(borrowing(context, run), command);
      run = [];
    } else run.push(command);
  }
  return [...steps, borrowing(context, run)];
}
