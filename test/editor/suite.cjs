require('./api.cjs');
require('./documents.cjs');

exports.run = require('./harness.cjs').run;
