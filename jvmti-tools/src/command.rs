//! What a later attach can say to a running tool.

use jvmti_agent::Options;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Command {
    /// Write out what there is, and go on.
    Dump,
    /// Write out what there is, and cost nothing from now on.
    Stop,
}

impl Command {
    pub(crate) fn from_options(options: &Options) -> Option<Self> {
        match (options.flag("dump"), options.flag("stop")) {
            (_, true) => Some(Self::Stop),
            (true, false) => Some(Self::Dump),
            (false, false) => None,
        }
    }
}
