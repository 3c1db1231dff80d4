import { real, sized } from '../../../support/device';
import { checkEigh, checkSvd, families, hermitian } from './support';

test('finds real eigenpairs, over more than one strip and panel', () => {
  const size = sized(70, 34);
  checkEigh(real, hermitian(families.random(real, size, size)));
});

test('finds complex singular triplets', () => {
  checkSvd('complex64', families.random('complex64', sized(50, 12), sized(40, 10)), true);
});
