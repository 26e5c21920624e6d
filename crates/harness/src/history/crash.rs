//! Which error a crash was, so that two different crashes are not taken for one.

use super::Breakdown;

/// How the cause of a breakdown begins when the adapter's process has ended.
pub const ADAPTER_ENDED: &str = "the adapter ended";

impl Breakdown {
    pub fn has_process_ended(&self) -> bool {
        self.cause.starts_with(ADAPTER_ENDED)
    }

    /// The line of stderr that says why the process ended.
    pub fn error_line(&self) -> Option<&str> {
        let index = find_error_line(&self.stderr).filter(|_| self.has_process_ended())?;
        Some(&self.stderr[index])
    }

    /// Such as `KeyError`, or the place of a panic. Unlike the message, it holds no values.
    pub fn error_type(&self) -> Option<&str> {
        let message = self.error_line().unwrap_or(&self.cause);
        if message.starts_with("a panic at ") {
            return message.split(": ").next();
        }
        let mut words = message.split(|c: char| !c.is_alphanumeric());
        words.find(|word| word.ends_with("Error") || word.ends_with("Exception"))
    }
}

/// The index of the error's message among the last words of a program, with their stack and any log.
pub fn find_error_line(lines: &[String]) -> Option<usize> {
    let is_message = |&index: &usize| {
        let others = [" ", "\t", "…", "Node.js v", "(Use `node ", "note: "];
        !others.iter().any(|start| lines[index].starts_with(start))
    };
    let last = |is_it: fn(&str) -> bool| lines.iter().rposition(|line| is_it(line));
    // Rust and Python print the message after these lines, and Go in the line itself.
    let opening = last(|line| line.contains(" panicked at ") || line.starts_with("Traceback ("));
    let start = (opening.map(|index| index + 1)).or(last(|line| line.starts_with("panic: ")));
    if let Some(start) = start {
        return (start..lines.len()).find(is_message);
    }
    // Node and the JVM print it before the stack.
    let frame = last(|line| line.starts_with([' ', '\t']) && line.trim_start().starts_with("at "));
    (0..frame.unwrap_or(lines.len())).rfind(is_message)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_message_is_found_in_each_language() {
        for stderr in [
            "log\nTraceback (most recent call last):\n  File \"a.py\", line 1\n    f()\nIT\nmore",
            "log\n/a.js:3\n  throw e;\n  ^\nIT\n    at f (/a.js:3:9) {\n  code: 1\n}\nNode.js v22.1.0",
            "/a.js:3\nthrow 'IT';\n^\nIT\n(Use `node --trace-uncaught ...` to show)\nNode.js v22.1.0",
            "thread 'main' panicked at a.rs:1:1:\nIT\nstack backtrace:\n   0: f\n      at a.rs:1",
            "panic: IT\ngoroutine 1 [running]:\nmain.main()\n\t/a.go:4",
            "log\nIT",
        ] {
            let lines: Vec<_> = stderr.lines().map(String::from).collect();
            let message = &lines[find_error_line(&lines).unwrap()];
            assert!(message.ends_with("IT"), "{message} in {stderr}");
        }
        assert_eq!(find_error_line(&[]), None);
    }
}
