//! The format of pprof: a gzipped `perftools.profiles.Profile`, of which these are the fields that we fill.

use std::io::{self, BufWriter, Write};
use std::{panic, thread};

use flate2::Compression;
use flate2::write::GzEncoder;
use prost::Message;

use super::model::{Legend, Profile};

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
}

#[derive(Message)]
struct Function {
    #[prost(uint64, tag = "1")]
    id: u64,
    #[prost(uint64, tag = "2")]
    name: u64,
}

/// The compressor needs more stack than a Java thread may have, so it gets a thread of its own.
pub(super) fn write(profile: &Profile, out: &mut dyn Write) -> io::Result<()> {
    let mut bytes = Vec::new();
    thread::scope(|scope| {
        let builder = thread::Builder::new().name("jvmti-tools".to_owned()).stack_size(2 << 20);
        let compressing = builder.spawn_scoped(scope, || compress(profile, &mut bytes))?;
        compressing.join().unwrap_or_else(|payload| panic::resume_unwind(payload))
    })?;
    out.write_all(&bytes)
}

fn compress(profile: &Profile, out: &mut dyn Write) -> io::Result<()> {
    let mut out = BufWriter::new(GzEncoder::new(out, Compression::fast()));
    let mut put = |piece: Piece| out.write_all(&piece.encode_to_vec());

    let Legend { count, amount, period, unit, .. } = profile.legend;
    let strings = ["", count, "count", amount, unit, period];
    put(Piece {
        strings: strings.map(str::to_owned).into(),
        sample_types: vec![ValueType { kind: 1, unit: 2 }, ValueType { kind: 3, unit: 4 }],
        period_type: Some(ValueType { kind: 5, unit: 4 }),
        period: profile.period,
        ..Piece::default()
    })?;

    // A name's place among the strings is also the id of its function and of its location.
    let first_name = strings.len() as u64;
    for (id, name) in (first_name..).zip(&profile.tree.names) {
        put(Piece {
            strings: vec![name.to_string()],
            function: Some(Function { id, name: id }),
            location: Some(Location { id, line: Some(Line { function: id }) }),
            ..Piece::default()
        })?;
    }
    for &(node, weight) in &profile.stacks {
        let sample = Sample {
            locations: profile.tree.stack(node).map(|name| first_name + u64::from(name)).collect(),
            values: vec![weight.count.round() as i64, weight.amount.round() as i64],
        };
        put(Piece { sample: Some(sample), ..Piece::default() })?;
    }
    out.into_inner()?.finish().map(drop)
}
