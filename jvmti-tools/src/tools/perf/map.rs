//! The map: a line of text for each range of code.

use std::collections::HashMap;
use std::ops::Range;
use std::path::PathBuf;

use jvmti_agent::Options;
use jvmti_agent::prelude::*;

use super::ranges::tile;
use super::recorder::{Format, Recorder};
use super::{create_afresh, names};
use crate::output::{self, Stream};
use crate::tool::tool_option;

/// Where `perf` looks.
const DEFAULT_PATH: &str = "/tmp/perf-%p.map";

/// Writes the map from which Linux `perf` names the JVM's machine code.
#[derive(Debug, Listener)]
pub struct PerfMap(Recorder);

impl PerfMap {
    /// Starts recording, if `options` has `perfmap[=FILE][,inline]`.
    pub fn from_options(jvmti: &Jvmti, options: &Options) -> Result<Option<Self>> {
        Settings::read(options)?.map(|settings| settings.start(jvmti)).transpose()
    }
}

pub(crate) struct Settings {
    path: PathBuf,
    format: Lines,
}

impl Settings {
    pub(crate) fn read(options: &Options) -> Result<Option<Self>> {
        let Some(file) = tool_option(options, "perfmap", &["inline"])? else { return Ok(None) };
        let path = output::path("perfmap", if file.is_empty() { DEFAULT_PATH } else { file })?;
        Ok(Some(Self { path, format: Lines { is_split: options.flag("inline") } }))
    }

    pub(crate) fn start(self, jvmti: &Jvmti) -> Result<PerfMap> {
        let stream = if self.path == output::path("perfmap", DEFAULT_PATH)? {
            Stream::with_file(create_afresh(&self.path)?, self.path, Vec::new())
        } else {
            Stream::new(self.path, Vec::new(), b"")?
        };
        Recorder::new(jvmti, self.format, stream).map(PerfMap)
    }
}

#[derive(Debug)]
struct Lines {
    is_split: bool,
}

impl Format for Lines {
    fn method(&self, event: &CompiledMethodLoad, code: Range<usize>) -> Vec<u8> {
        let root = names::method(event.jvmti(), event.method());
        if !self.is_split {
            return line(&code, &root).into_bytes();
        }
        let records = event.inline_records().map(|record| {
            let mut inlined: Vec<_> = record.frames().map(|frame| frame.method()).collect();
            inlined.pop();
            (record.address(), inlined)
        });
        let mut frames = HashMap::new();
        let mut lines = String::new();
        for (range, inlined) in tile(code, records, Vec::new()) {
            for &method in &inlined {
                frames.entry(method).or_insert_with(|| names::method(event.jvmti(), method));
            }
            lines += &line(&range, &names::stack(&root, inlined.iter().map(|method| &*frames[method])));
        }
        lines.into_bytes()
    }

    fn stub(&self, _: &DynamicCodeGenerated, code: Range<usize>, name: &str) -> Vec<u8> {
        line(&code, name).into_bytes()
    }
}

fn line(code: &Range<usize>, name: &str) -> String {
    format!("{:x} {:x} {name}\n", code.start, code.len())
}
