require('./api.cjs');
require('./documents.cjs');
require('./profiles.cjs');
require('./tools.cjs');

exports.run = require('./harness.cjs').run;
