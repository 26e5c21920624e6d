//! A report as a file: each format is a plain function of it.

mod diagram;
pub mod html;
pub mod json;
pub mod junit;

use crdtkit_harness::report::render::printable;

/// [`printable`], for HTML and SVG.
fn markup(text: &str) -> String {
    html_escape::encode_quoted_attribute(&printable(text)).into_owned()
}
