//! A call tree with a weight for each stack, and the files that it can become: folded stacks, pprof and SVG.

mod folded;
mod model;
mod pprof;
mod svg;
mod table;

use std::io::{self, Write};

use jvmti_agent::{Error, Result};

pub(crate) use self::model::{Legend, NodeId, Profile, Weight};
pub(crate) use self::table::{TRUNCATED, Table};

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
