import { testDefinitions } from './definitions';

testDefinitions('complex64');
