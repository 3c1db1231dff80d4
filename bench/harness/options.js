const { Command, InvalidArgumentError, Option } = require('commander');

function positiveNumber(text) {
  const value = Number(text);
  if (!(value > 0 && Number.isFinite(value))) throw new InvalidArgumentError('Give a positive number.');
  return value;
}

/** A flag that takes a comma-separated list, from `choices` if those are given. */
function listOption(flags, description, choices) {
  const help = choices ? `${description}: ${choices.join(', ')}` : description;
  return new Option(flags, help).argParser((text) => {
    const items = text.split(',');
    const known = !choices || items.every((item) => choices.includes(item));
    if (!known) throw new InvalidArgumentError(`Choose from ${choices.join(', ')}.`);
    return items;
  });
}

/** Parses the flags that all suites share and the suite's own, and fills in the device's defaults. */
function parseOptions(suite) {
  const command = new Command()
    .description(suite.description)
    .addOption(new Option('--device <type>', 'OpenCL device type').choices(['gpu', 'cpu']).default('cpu'))
    .addOption(listOption('--problems <list>', 'what to run on (see bench/README.md)'))
    .addOption(listOption('--tasks <list>', 'what to time', suite.tasks))
    .addOption(listOption('--peers <list>', 'who runs', Object.keys(suite.peers)))
    .option(
      '--seconds <number>',
      'sampling time per figure (default: 0.1 on gpu, 0.5 on cpu)',
      positiveNumber,
    )
    .option('--timeout <seconds>', 'limit for one peer process', positiveNumber, 300)
    .option('--json <file>', 'also write every measurement to this file');
  for (const option of suite.options ?? []) command.addOption(option);

  const given = command.parse().opts();
  const peers = Object.keys(suite.peers).filter((name) => suite.peers[name].devices.includes(given.device));
  const seconds = given.device === 'gpu' ? 0.1 : 0.5;
  return { tasks: suite.tasks, peers, seconds, ...suite.defaults[given.device], ...given };
}

module.exports = { listOption, parseOptions, positiveNumber };
