//! The map: a line of text for each range of code.

use std::collections::HashMap;
use std::ops::Range;

use jvmti_agent::Options;
use jvmti_agent::prelude::*;

use super::ranges::tile;
use super::recorder::{Format, Recorder};
use super::{create_afresh, names, rehearse};
use crate::entry::{Entry, Output, Parameter};
use crate::output::{self, Destination, Layout, Stream};
use crate::tool::Start;

pub(crate) const PERFMAP: Entry = Entry {
    head: "perfmap[=FILE]",
    summary: "Names compiled code for Linux perf, in /tmp/perf-%p.map.",
    output: Output::Symbols,
    own: &[Parameter::flag("inline", "Name inlined methods too")],
    read,
};

/// Where `perf` looks.
const DEFAULT_PATH: &str = "/tmp/perf-%p.map";

fn read(file: &str, options: &Options) -> Result<Start> {
    let path = output::path("perfmap", if file.is_empty() { DEFAULT_PATH } else { file })?;
    let format = Lines { is_split: options.flag("inline") };
    Ok(Box::new(move |jvmti| {
        let stream = if path == output::path("perfmap", DEFAULT_PATH)? {
            rehearse(&path)?;
            Stream::fixed(path, Layout { create: create_afresh, ..Layout::plain() })?
        } else {
            Stream::new(Destination::single(path), Layout::plain())?
        };
        Recorder::start(jvmti, format, stream)
    }))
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
