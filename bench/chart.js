// Draws a suite's --json output as an SVG chart of the best peer's time over Prater's. Needs gnuplot.
const { Command } = require('commander');
const { execFileSync } = require('node:child_process');
const fs = require('node:fs');
const { SUBJECT, formatNumber } = require('./harness/report');

const command = new Command()
  .argument('<json>', "a suite's output")
  .argument('<svg>', 'the chart to write')
  .option('--problem <name>', 'show only this problem')
  .option('--per-iteration', 'compare the time of one iteration')
  .parse();
const [input, output] = command.args;
const { problem: chosen, perIteration } = command.opts();
const { peers, results } = JSON.parse(fs.readFileSync(input, 'utf8'));

const ROW_PIXELS = 14;
const [WIN, LOSS] = [0x2b7bba, 0xd95f02];

const cost = ({ seconds, iterations }) => seconds / ((perIteration && iterations) || 1);
const timed = results.filter(
  ({ error, seconds, problem }) => !error && seconds && problem === (chosen ?? problem),
);
const labelOf = ({ problem, task }) => (chosen ? task : `${problem} ${task}`);

function ratioOf(label) {
  const row = timed.filter((result) => labelOf(result) === label);
  const best = (isOurs) => Math.min(...row.filter(({ peer }) => (peer === SUBJECT) === isOurs).map(cost));
  return best(false) / best(true);
}

const bars = [...new Set(timed.map(labelOf))]
  .map((label) => ({ label, ratio: ratioOf(label) }))
  .filter(({ ratio }) => ratio > 0 && ratio < Infinity)
  .sort((a, b) => a.ratio - b.ratio);
if (bars.length === 0) command.error('Nothing here was timed in both Prater and a peer.');

// In single quotes, gnuplot runs no commands and reads no escapes.
const quoted = (text) => `'${text.replaceAll("'", "''").replaceAll('\n', ' ')}'`;
const others = Object.entries(peers).filter(([peer, about]) => about && peer !== SUBJECT);
const rows = bars.map(({ label, ratio }) =>
  [label, ratio, ratio < 1 ? LOSS : WIN, `${formatNumber(ratio)}×`].join('\t'),
);
const script = `
set terminal svg size 820,${ROW_PIXELS * bars.length + 110} font 'sans-serif,11' background 'white' noenhanced
set title ${quoted(peers[SUBJECT] + (chosen ? `, ${chosen}` : ''))}
set xlabel ${quoted(`Time of ${others.map(([, about]) => about).join(' or ')}, over Prater's`)}
set datafile separator tab
set logscale x
set xrange [${Math.min(1, bars[0].ratio) / 1.5}:${Math.max(1, bars.at(-1).ratio) * 2.5}]
set yrange [-1:${bars.length}]
set ytics scale 0
set grid xtics
set style fill solid noborder
unset key
$bars << END
${rows.join('\n')}
END
plot $bars using 2:0:(1):2:($0 - 0.35):($0 + 0.35):3:ytic(1) with boxxyerror linecolor rgb variable, \\
     $bars using ($2 > 1 ? $2 : 1):0:4 with labels left offset 0.5,0
`;
fs.writeFileSync(output, execFileSync('gnuplot', { input: script }));
