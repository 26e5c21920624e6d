export { check, CheckFailed } from "./check.js";
export { serve } from "./serve.js";
