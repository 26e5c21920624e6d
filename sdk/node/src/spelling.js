/** @param {string} name */
const letters = (name) => name.toLowerCase().replace(/(?<=.)[-_]/g, "");

/** @param {string} a @param {string} b */
const haveSameLetters = (a, b) => String([...letters(a)].sort()) === String([...letters(b)].sort());

/** Ten to a row. */
const KEYS = "qwertyuiopasdfghjkl zxcvbnm";

/** Two vowels, or neighbours on a keyboard. @param {string} a @param {string} b */
const areNear = (a, b) => /[aeiou]{2}/.test(a + b) || [1, 9, 10].includes(Math.abs(KEYS.indexOf(a) - KEYS.indexOf(b)));

/** As `closed` and `ready` are. @param {string} name @param {string} verb */
const isAnotherWord = (name, verb) => ["ready", "broker"].includes(name) || (verb.endsWith("e") && name === `${verb}d`);

/**
 * Whether `written` is a slip for `right`: another case or separator, letters swapped, or one
 * letter more, less or wrong. In a short name the wrong one must be near, so that `clone` is no slip.
 * @param {string} written
 * @param {string} right
 */
function isSlipFor(written, right) {
  if (written === right || written.startsWith("_") || isAnotherWord(written, right)) return false;
  const [a, b] = [letters(written), letters(right)];
  if (a === b || (b.length > 5 && haveSameLetters(written, right))) return true;
  let at = 0;
  while (a[at] === b[at]) at++;
  const agree = (/** @type {number} */ i, /** @type {number} */ j) => a.slice(at + i) === b.slice(at + j);
  if (a[at] === b[at + 1] && a[at + 1] === b[at] && agree(2, 2)) return true;
  return agree(1, 0) || agree(0, 1) || (agree(1, 1) && (b.length > 5 || areNear(a[at], b[at])));
}

exports.haveSameLetters = haveSameLetters;
exports.isSlipFor = isSlipFor;
exports.letters = letters;
