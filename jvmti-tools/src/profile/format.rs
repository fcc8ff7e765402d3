//! The kinds of file that a profile can become.

use std::io::{self, Write};

use jvmti_agent::{Error, Result};

use super::model::Figures;
use super::{folded, pprof, svg};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Format {
    Folded,
    Pprof,
    Svg,
}

const EXTENSIONS: [(&str, Format); 3] =
    [(".folded", Format::Folded), (".pb.gz", Format::Pprof), (".svg", Format::Svg)];

impl Format {
    /// The format of the `file` that `option` names.
    pub(crate) fn of(option: &str, file: &str) -> Result<Self> {
        let lower_case = file.to_ascii_lowercase();
        let found = EXTENSIONS.into_iter().find(|(extension, _)| lower_case.ends_with(extension));
        found.map(|(_, format)| format).ok_or_else(|| {
            Error::msg(format!(
                "`{option}` cannot tell the format of `{}`: end the name in .folded, .pb.gz or .svg",
                file.escape_debug()
            ))
        })
    }

    pub(crate) fn write(self, profile: &Figures, out: &mut dyn Write) -> io::Result<()> {
        match self {
            Self::Folded => folded::write(profile, out),
            Self::Pprof => pprof::write(profile, out),
            Self::Svg => svg::write(profile, out),
        }
    }
}
