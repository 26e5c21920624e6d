// The package is CommonJS, which `import`, `require` and Jest can all load.

const { check, CheckFailed } = require("./check.js");
const { serve } = require("./serve.js");

exports.check = check;
exports.CheckFailed = CheckFailed;
exports.serve = serve;
