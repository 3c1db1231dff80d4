// Cuts generated OpenCL C into tokens, with its macros expanded.

const TOKEN =
  /"(?:\\.|[^"])*"|\.?\d(?:[eEpP][+-]|[\w.])*|\w+|<<=|>>=|->|\+\+|--|<<|>>|&&|\|\||[-+*/%&|^<>=!]=|\S/g;

const COMMENT = /\/\/.*|\/\*[^]*?\*\//g;

interface Macro {
  readonly parameters: readonly string[] | undefined;
  readonly body: readonly string[];
}

/** A fault in a generator, or C that it alone uses. */
export const untranslatable = (what: string): Error =>
  new Error(`A kernel cannot be translated to software double precision: ${what}`);

export const withoutComments = (source: string): string => source.replace(COMMENT, '');

const tokensOf = (text: string): string[] => text.match(TOKEN) ?? [];

/** Generators use `#if` only to choose a path for certain hardware, and the translation takes the portable one. */
function holds(condition: string): boolean {
  if (/^0\b|defined\(__/.test(condition)) return false;
  throw untranslatable(`#if ${condition}`);
}

/** A `#pragma` stays, as one token. A `_Pragma` is only ever a hint to unroll, and is dropped. */
function preprocess(source: string): string[] {
  const macros = new Map<string, Macro>();
  const conditions: boolean[] = [];
  // Text and directives alternate.
  const pieces = withoutComments(source.replaceAll('\\\n', ' ').replace(/_Pragma\(.*?\)/g, '')).split(
    /^[ \t]*(#.*)$/m,
  );
  return pieces.flatMap((piece, index) => {
    const isActive = conditions.every(Boolean);
    if (index % 2 === 0) return isActive ? expand(tokensOf(piece), macros) : [];
    const [, directive, rest] = /^#\s*(\w*)\s*(.*)/.exec(piece) as string[];
    if (directive === 'if') conditions.push(holds(rest));
    else if (directive === 'else') conditions.push(!conditions.pop());
    else if (directive === 'endif') conditions.pop();
    else if (!isActive) return [];
    else if (directive === 'pragma') return [piece];
    else if (directive === 'undef') macros.delete(rest.trim());
    else if (directive === 'define') {
      const [, name, parameters, body] = /^(\w+)(\([^)]*\))?(.*)/.exec(rest) as string[];
      macros.set(name, {
        parameters: parameters ? (parameters.match(/\w+/g) ?? []) : undefined,
        body: tokensOf(body),
      });
    } else throw untranslatable(piece);
    return [];
  });
}

/** A macro is not expanded inside itself. */
function expand(
  tokens: readonly string[],
  macros: ReadonlyMap<string, Macro>,
  open: readonly string[] = [],
): string[] {
  const stream = new TokenStream(tokens);
  const expanded: string[] = [];
  while (!stream.isAtEnd) {
    const name = stream.next();
    const macro = open.includes(name) ? undefined : macros.get(name);
    if (!macro || (macro.parameters && stream.peek() !== '(')) {
      expanded.push(name);
      continue;
    }
    const { parameters, body } = macro;
    const args = parameters ? argumentsIn(stream.bracketed()).map((arg) => expand(arg, macros, open)) : [];
    const substituted = body.flatMap((token) => args[parameters?.indexOf(token) ?? -1] ?? token);
    // A macro that stands for the name of another leaves its arguments to that one.
    if (macros.get(substituted.at(-1) ?? '')?.parameters && stream.peek() === '(')
      substituted.push(...stream.bracketed());
    expanded.push(...expand(substituted, macros, [...open, name]));
  }
  return expanded;
}

function argumentsIn(parenthesized: readonly string[]): string[][] {
  const stream = new TokenStream(parenthesized.slice(1, -1));
  const args: string[][] = [[]];
  while (!stream.isAtEnd) {
    if (stream.accept(',')) args.push([]);
    else args[args.length - 1].push(...(stream.peek() === '(' ? stream.bracketed() : [stream.next()]));
  }
  return args;
}

const CLOSING: Readonly<Record<string, string>> = { '(': ')', '[': ']', '{': '}' };

export class TokenStream {
  position = 0;

  constructor(private readonly tokens: readonly string[]) {}

  static of(source: string): TokenStream {
    return new TokenStream(preprocess(source));
  }

  get isAtEnd(): boolean {
    return this.position >= this.tokens.length;
  }

  peek(ahead = 0): string {
    return this.tokens[this.position + ahead] ?? '';
  }

  next(): string {
    if (this.isAtEnd) throw this.unexpected();
    return this.tokens[this.position++];
  }

  accept(token: string): boolean {
    const isNext = this.peek() === token;
    if (isNext) this.position++;
    return isNext;
  }

  expect(token: string): void {
    if (!this.accept(token)) throw this.unexpected();
  }

  /** Takes the opening bracket that is next, and all up to its partner. */
  bracketed(): string[] {
    const [start, opening] = [this.position, this.next()];
    for (let depth = 1; depth > 0;) {
      const token = this.next();
      depth += Number(token === opening) - Number(token === CLOSING[opening]);
    }
    return this.tokens.slice(start, this.position);
  }

  /** Takes items with commas between them, and the `closing` token after them. */
  list<T>(closing: string, item: (index: number) => T): T[] {
    const items: T[] = [];
    while (!this.accept(closing)) {
      items.push(item(items.length));
      if (this.peek() !== closing) this.expect(',');
    }
    return items;
  }

  unexpected(): Error {
    const before = this.tokens.slice(Math.max(0, this.position - 12), this.position);
    return untranslatable(`'${this.peek()}' after '${before.join(' ')}'`);
  }
}
