//! Output formats: each is a plain function of a report.

#[cfg(feature = "cli")]
mod diagram;
#[cfg(feature = "cli")]
pub mod html;
#[cfg(feature = "cli")]
pub mod json;
#[cfg(feature = "cli")]
pub mod junit;
pub mod text;

/// Spells out the characters that a terminal would obey or XML forbids, so that text from a
/// subject or a trace stays text.
pub fn printable(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for c in text.chars() {
        let reorders = matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
        if c.is_control() || reorders || matches!(c, '\u{fffe}' | '\u{ffff}') {
            shown.extend(c.escape_default());
        } else {
            shown.push(c);
        }
    }
    shown
}

/// [`printable`], for HTML and SVG.
#[cfg(feature = "cli")]
fn markup(text: &str) -> String {
    html_escape::encode_quoted_attribute(&printable(text)).into_owned()
}
