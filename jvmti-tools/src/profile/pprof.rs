//! The format of pprof: a gzipped `perftools.profiles.Profile`, of which these are the fields that we fill.

use std::io::{self, BufWriter, Write};
use std::time::UNIX_EPOCH;
use std::{mem, panic, thread};

use ahash::HashMap;
use flate2::Compression;
use flate2::write::GzEncoder;
use prost::Message;

use super::model::{Figures, Kind, Legend};

/// A piece of a profile. Messages that follow each other are read as one, so the whole is never in memory.
#[derive(Message)]
struct Piece {
    #[prost(message, repeated, tag = "1")]
    sample_types: Vec<ValueType>,
    #[prost(message, optional, tag = "2")]
    sample: Option<Sample>,
    #[prost(message, optional, tag = "4")]
    location: Option<Location>,
    #[prost(message, optional, tag = "5")]
    function: Option<Function>,
    #[prost(string, repeated, tag = "6")]
    strings: Vec<String>,
    #[prost(uint64, tag = "9")]
    time_nanos: u64,
    #[prost(uint64, tag = "10")]
    duration_nanos: u64,
    #[prost(message, optional, tag = "11")]
    period_type: Option<ValueType>,
    #[prost(uint64, tag = "12")]
    period: u64,
}

#[derive(Message)]
struct ValueType {
    #[prost(uint64, tag = "1")]
    kind: u64,
    #[prost(uint64, tag = "2")]
    unit: u64,
}

#[derive(Message)]
struct Sample {
    /// Innermost first.
    #[prost(uint64, repeated, tag = "1")]
    locations: Vec<u64>,
    #[prost(int64, repeated, tag = "2")]
    values: Vec<i64>,
    #[prost(message, optional, tag = "3")]
    label: Option<Label>,
}

#[derive(Message)]
struct Label {
    #[prost(uint64, tag = "1")]
    key: u64,
    #[prost(uint64, tag = "2")]
    text: u64,
}

#[derive(Message)]
struct Location {
    #[prost(uint64, tag = "1")]
    id: u64,
    #[prost(message, optional, tag = "4")]
    line: Option<Line>,
}

#[derive(Message)]
struct Line {
    #[prost(uint64, tag = "1")]
    function: u64,
    #[prost(uint32, tag = "2")]
    line: u32,
}

#[derive(Message)]
struct Function {
    #[prost(uint64, tag = "1")]
    id: u64,
    #[prost(uint64, tag = "2")]
    name: u64,
    #[prost(uint64, tag = "4")]
    file: u64,
}

/// The compressor needs more stack than a Java thread may have, so it gets a thread of its own.
pub(super) fn write(profile: &Figures, out: &mut dyn Write) -> io::Result<()> {
    let mut bytes = Vec::new();
    thread::scope(|scope| {
        let builder = thread::Builder::new().name("jvmti-tools".to_owned()).stack_size(2 << 20);
        let compressing = builder.spawn_scoped(scope, || compress(profile, &mut bytes))?;
        compressing.join().unwrap_or_else(|payload| panic::resume_unwind(payload))
    })?;
    out.write_all(&bytes)
}

/// Numbers each text once.
#[derive(Default)]
struct Strings<'a> {
    ids: HashMap<&'a str, u64>,
    unwritten: Vec<String>,
}

impl<'a> Strings<'a> {
    fn id(&mut self, text: &'a str) -> u64 {
        let next = self.ids.len() as u64;
        *self.ids.entry(text).or_insert_with(|| {
            self.unwritten.push(text.to_owned());
            next
        })
    }
}

fn compress(profile: &Figures, out: &mut dyn Write) -> io::Result<()> {
    let mut out = BufWriter::new(GzEncoder::new(out, Compression::fast()));
    let mut put = |piece: Piece, strings: &mut Strings<'_>| {
        out.write_all(&Piece { strings: mem::take(&mut strings.unwritten), ..piece }.encode_to_vec())
    };
    let mut strings = Strings::default();
    // The format wants it first.
    strings.id("");

    let Legend { count, amount, period, unit, .. } = profile.legend;
    let mut value_type = |kind, unit| ValueType { kind: strings.id(kind), unit: strings.id(unit) };
    let head = Piece {
        sample_types: vec![value_type(count, "count"), value_type(amount, unit)],
        period_type: Some(value_type(period, unit)),
        period: profile.period,
        time_nanos: profile.start.duration_since(UNIX_EPOCH).unwrap_or_default().as_nanos() as u64,
        duration_nanos: profile.duration.as_nanos() as u64,
        ..Piece::default()
    };
    put(head, &mut strings)?;

    // The format's ids begin at 1. A function has the id of its first location.
    let mut functions = HashMap::default();
    for (id, location) in (1..).zip(&profile.tree.locations) {
        let (name, file) = (strings.id(&location.name), strings.id(&location.file));
        let function = *functions.entry((name, file)).or_insert(id);
        let piece = Piece {
            function: (function == id).then_some(Function { id, name, file }),
            location: Some(Location { id, line: Some(Line { function, line: location.line }) }),
            ..Piece::default()
        };
        put(piece, &mut strings)?;
    }
    for &(node, weight) in &profile.stacks {
        let outermost = profile.tree.stack(node).last().map(|id| &profile.tree.locations[id as usize]);
        let thread = outermost.filter(|location| location.kind == Kind::Thread);
        let sample = Sample {
            locations: profile.tree.stack(node).map(|id| u64::from(id) + 1).collect(),
            values: vec![weight.count.round() as i64, weight.amount.round() as i64],
            label: thread.map(|thread| Label {
                key: strings.id("thread"),
                text: strings.id(&thread.name[1..thread.name.len() - 1]),
            }),
        };
        put(Piece { sample: Some(sample), ..Piece::default() }, &mut strings)?;
    }
    out.into_inner()?.finish().map(drop)
}
