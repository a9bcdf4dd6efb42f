require('./api.cjs');
require('./documents.cjs');
require('./profiles.cjs');
require('./tools.cjs');
require('./isolation.cjs');

exports.run = require('./harness.cjs').run;
