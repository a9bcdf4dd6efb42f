require('./api.cjs');
require('./documents.cjs');
require('./profiles.cjs');

exports.run = require('./harness.cjs').run;
