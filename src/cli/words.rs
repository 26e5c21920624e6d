//! Commands as text: splitting one into words, and quoting a word so that it stays one.

use std::path::Path;

use regex_lite::Regex;

/// Quotes a word of a command that is printed for the user to run.
pub fn quote(word: &str) -> String {
    Syntax::NATIVE.quote(word)
}

/// An option with its value. A value that begins with a dash would be read as another option.
pub fn option(name: &str, value: &str) -> String {
    let separator = if value.starts_with('-') { '=' } else { ' ' };
    format!("--{name}{separator}{}", quote(value))
}

/// A file as an argument, which must not look like an option.
pub fn file_argument(path: &Path) -> String {
    let is_like_option = path.to_string_lossy().starts_with('-');
    let folder = Path::new(if is_like_option { "." } else { "" });
    quote(&folder.join(path).to_string_lossy())
}

/// With no shell, the program would get it as an argument, and most likely pass over it.
pub fn is_shell_operator(word: &str) -> bool {
    ["&&", "||", "|", ";", ">", ">>", "<"].contains(&word) || word.starts_with("2>")
}

#[derive(Clone, Copy)]
pub enum Syntax {
    Posix,
    /// That of the C runtime: only `"` quotes, and a backslash is special only before one.
    Windows,
}

impl Syntax {
    pub const NATIVE: Self = if cfg!(windows) {
        Self::Windows
    } else {
        Self::Posix
    };

    /// Expands nothing. `None` is an unclosed quote, which Windows allows.
    pub fn split(self, command: &str) -> Option<Vec<String>> {
        match self {
            Self::Posix => shlex::split(command),
            Self::Windows => Some(winsplit::split(command)),
        }
    }

    fn quote(self, word: &str) -> String {
        let is_plain = |letter: char| letter.is_alphanumeric() || r"\/.:-_".contains(letter);
        match self {
            Self::Posix => (shlex::Quoter::new().allow_nul(true).quote(word))
                .expect("only a NUL is ever refused")
                .into(),
            Self::Windows if !word.is_empty() && word.chars().all(is_plain) => word.into(),
            Self::Windows => {
                let before_a_quote = Regex::new(r#"(\\+)("|$)"#).expect("it is well formed");
                let doubled = before_a_quote.replace_all(word, "$1$1$2");
                format!("\"{}\"", doubled.replace('"', "\\\""))
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::Syntax;

    #[test]
    fn windows_keeps_backslashes() {
        let words = Syntax::Windows.split(r#""C:\Program Files\py.exe" .\a.py \\host\it's"#);
        assert_eq!(
            words.unwrap(),
            [r"C:\Program Files\py.exe", r".\a.py", r"\\host\it's"]
        );
        assert_eq!(Syntax::Windows.quote(r"traces\a.json"), r"traces\a.json");
        assert_eq!(Syntax::Windows.quote(r"py .\a.py"), r#""py .\a.py""#);
    }

    proptest! {
        #[test]
        fn a_quoted_word_splits_to_itself(word in r#"[aé \\"'$&#]{1,8}"#) {
            for syntax in [Syntax::Posix, Syntax::Windows] {
                let words = syntax.split(&format!("run {} end", syntax.quote(&word)));
                prop_assert_eq!(words.unwrap(), ["run", &word, "end"]);
            }
        }
    }
}
