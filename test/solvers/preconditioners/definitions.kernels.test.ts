import { real } from '../../support/device';
import { testDefinitions } from './definitions';

testDefinitions(real);
