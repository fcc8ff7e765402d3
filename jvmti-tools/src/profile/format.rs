//! The kinds of file that a profile can become.

use std::io::{self, Write};

use jvmti_agent::{Error, Result};

use super::model::Profile;
use super::{folded, pprof, svg};

/// Writes a profile as one kind of file.
pub(crate) type Format = fn(&Profile, &mut dyn Write) -> io::Result<()>;

const FORMATS: [(&str, Format); 3] =
    [(".folded", folded::write), (".pb.gz", pprof::write), (".svg", svg::write)];

/// The format of the `file` that `option` names.
pub(crate) fn format_of(option: &str, file: &str) -> Result<Format> {
    let found = FORMATS.into_iter().find(|(extension, _)| file.ends_with(extension));
    found.map(|(_, format)| format).ok_or_else(|| {
        Error::msg(format!(
            "`{option}` cannot tell the format of `{}`: end the name in .folded, .pb.gz or .svg",
            file.escape_debug()
        ))
    })
}
