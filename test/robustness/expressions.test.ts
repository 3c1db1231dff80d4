import fc from 'fast-check';
import { evaluate, expr, Vector } from '../../src';
import { failure } from '../support/numbers';
import { fuzzing } from './fuzzing';

const values = [-2, 0, 0.5, 3];
const x = Vector.from(values);

/** The template in which every `x` of the text is that vector. */
function templateOf(text) {
  const strings = text.split(/\bx\b/);
  return expr(strings, ...strings.slice(1).map(() => x));
}

test('any text is an expression or a ParseError', () => {
  const token = fc.constantFrom(
    ...'x 1 .5 1e999 1. 0x1 pi NaN + - * / % ** ! < <= == === && || ? : ( ) , sin min = ; { " /* # $ $9'.split(
      ' ',
    ),
    ...['\n', '\\', '\0', 'é', '💥', 'constructor', '__proto__', 'negative', 'sum', 'result', 'operand0'],
  );
  const text = fc.oneof(
    fc.array(token, { maxLength: 9 }).map((tokens) => tokens.join(' ')),
    fc.array(token, { maxLength: 9 }).map((tokens) => tokens.join('')),
    fc.string({ unit: 'binary' }),
  );
  const property = fc.property(text, (given) => {
    try {
      templateOf(given);
    } catch (error) {
      expect(error).toEqual(failure('ParseError', /at column \d+/));
    }
  });
  fc.assert(property, fuzzing(5000));
});

test('operators bind as they do in JavaScript', () => {
  const { sum } = fc.letrec((tie) => {
    const chain = (operand, ...operators) =>
      fc
        .tuple(operand, fc.array(fc.tuple(fc.constantFrom(...operators), operand), { maxLength: 3 }))
        .map((parts) => parts.flat(2).join(' '));
    // In JavaScript && and || give an operand, and not 1 or 0.
    const test = chain(chain(tie('leaf'), '<', '>=', '==', '!=', '+'), '&&', '||');
    return {
      leaf: fc.constantFrom('x', '- x', '! x', '2', '0.25', 'x ** 2'),
      choice: fc.tuple(test, tie('leaf'), tie('leaf')).map(([a, b, c]) => `(${a} ? ${b} : ${c})`),
      sum: chain(fc.oneof(tie('leaf'), tie('choice')), '+', '-', '*', '<', '=='),
    };
  });
  const property = fc.property(sum, (text) => {
    const expected = values.map(new Function('x', `return x + (${text});`));
    expect([...evaluate(templateOf(`x + (${text})`)).readSync()]).toEqual(
      expected.map((value) => expect.closeTo(value, 9)),
    );
  });
  fc.assert(property, fuzzing(8));
});

const nested =
  (times, wrap, start = x) =>
  () =>
    evaluate(Array.from({ length: times }).reduce(wrap, expr`${start}`));

test.each([
  ['brackets', () => templateOf(`${'('.repeat(500)}x${')'.repeat(500)}`)],
  ['terms', () => templateOf('x + '.repeat(1e5))],
  ['links of a chain', () => templateOf(`${'x + '.repeat(300)}1`)],
  ['operands', () => templateOf(`${'(x + x + x) * '.repeat(43)}1`)],
  ['templates', nested(1e5, (inner) => expr`-${inner}`)],
  ['doublings', nested(60, (inner) => expr`${inner} * ${inner}`)],
])('too many %s are refused', (_, make) => {
  expect(make).toThrow(failure('ParseError', /split it|deep/));
});

test.each(['int8', 'complex64'])('the deepest %s expression compiles', (dtype) => {
  const ones = Vector.ones(1, { dtype });
  expect(nested(100, (inner) => expr`${inner} * ${ones}`, ones)().readSync()[0]).toBe(1);
});
