//! Reads each format with libraries that had no part in writing it.

use std::collections::{BTreeSet, HashMap};
use std::fs::{self, File};
use std::path::Path;

use flate2::read::GzDecoder;
use inferno::flamegraph;
use protobuf::well_known_types::empty::Empty;
use protobuf::{CodedInputStream, Message, UnknownValueRef};

/// The bytes under each name, be it a frame's or a type's. `all` has the total. Recursion counts repeatedly.
#[derive(Debug, Default)]
pub(crate) struct Bytes(HashMap<String, f64>);

impl Bytes {
    pub(crate) fn read(file: &Path) -> Self {
        let text = || fs::read_to_string(file).unwrap();
        match file.extension().unwrap().to_str().unwrap().to_lowercase().as_str() {
            "svg" => Self::from_svg(&text()),
            "gz" => Self::from_pprof(&Pprof::read(file)),
            _ => Self::from_folded(&text()),
        }
    }

    pub(crate) fn of(&self, name: &str) -> f64 {
        self.0.get(name).copied().unwrap_or_default()
    }

    fn add(&mut self, name: &str, bytes: u64) {
        *self.0.entry(name.to_owned()).or_default() += bytes as f64;
    }

    fn from_folded(text: &str) -> Self {
        if text.is_empty() {
            return Self::default();
        }
        let (mut options, mut svg) = (flamegraph::Options::default(), Vec::new());
        options.count_name = "bytes".to_owned();
        options.min_width = 0.0;
        flamegraph::from_lines(&mut options, text.lines(), &mut svg).unwrap();
        // inferno passes over a line that it cannot read.
        assert!(text.ends_with('\n'));
        assert!(text.lines().all(|line| line.split_once(' ').is_some_and(|(_, n)| n.parse::<u64>().is_ok())));
        Self::from_svg(str::from_utf8(&svg).unwrap())
    }

    fn from_svg(text: &str) -> Self {
        let options = roxmltree::ParsingOptions { allow_dtd: true, ..Default::default() };
        let document = roxmltree::Document::parse_with_options(text, options).unwrap();
        assert!(document.root_element().has_tag_name(("http://www.w3.org/2000/svg", "svg")));
        let mut found = Self::default();
        for title in document.descendants().filter(|node| node.has_tag_name("title")) {
            let (name, rest) = title.text().unwrap().rsplit_once(" (").unwrap();
            found.add(name, rest.split_once(" bytes").unwrap().0.replace(',', "").parse().unwrap());
        }
        found
    }

    fn from_pprof(profile: &Pprof) -> Self {
        let mut found = Self::default();
        for (stack, values) in &profile.samples {
            stack.iter().map(String::as_str).chain(["all"]).for_each(|name| found.add(name, values[1]));
        }
        found
    }
}

/// The field numbers are those of pprof's `profile.proto`.
#[derive(Debug)]
pub(crate) struct Pprof {
    /// Each as `type/unit`.
    pub(crate) sample_types: Vec<String>,
    pub(crate) period: u64,
    /// In nanoseconds.
    pub(crate) time: u64,
    pub(crate) duration: u64,
    /// The function, file and line of each.
    pub(crate) locations: BTreeSet<(String, String, u64)>,
    /// Each as `key=text`.
    pub(crate) labels: BTreeSet<String>,
    /// Names from the innermost, and values.
    pub(crate) samples: Vec<(Vec<String>, Vec<u64>)>,
}

impl Pprof {
    pub(crate) fn read(file: &Path) -> Self {
        let profile = Empty::parse_from_reader(&mut GzDecoder::new(File::open(file).unwrap())).unwrap();
        let strings: Vec<_> = blobs(&profile, 6).map(|text| str::from_utf8(text).unwrap()).collect();
        assert_eq!(strings[0], "");
        let text = |message: &Empty, field| strings[number(message, field) as usize];
        let functions: HashMap<_, _> =
            messages(&profile, 5).map(|function| (number(&function, 1), function)).collect();
        let locate = |place: Empty| {
            let line = messages(&place, 4).next().unwrap();
            let function = &functions[&number(&line, 1)];
            (
                number(&place, 1),
                (text(function, 2).to_owned(), text(function, 4).to_owned(), number(&line, 2)),
            )
        };
        let locations: HashMap<_, _> = messages(&profile, 4).map(locate).collect();
        let labels = messages(&profile, 2).flat_map(|sample| messages(&sample, 3).collect::<Vec<_>>());
        let stack = |sample: &Empty| packed(sample, 1).iter().map(|id| locations[id].0.clone()).collect();
        Self {
            sample_types: messages(&profile, 1)
                .map(|kind| [text(&kind, 1), text(&kind, 2)].join("/"))
                .collect(),
            period: number(&profile, 12),
            time: number(&profile, 9),
            duration: number(&profile, 10),
            locations: locations.values().cloned().collect(),
            labels: labels.map(|label| [text(&label, 1), text(&label, 2)].join("=")).collect(),
            samples: messages(&profile, 2).map(|sample| (stack(&sample), packed(&sample, 2))).collect(),
        }
    }
}

fn blobs(message: &Empty, field: u32) -> impl Iterator<Item = &[u8]> {
    message.unknown_fields().iter().filter(move |&(number, _)| number == field).map(
        |(_, value)| match value {
            UnknownValueRef::LengthDelimited(bytes) => bytes,
            other => panic!("expected bytes, and found {other:?}"),
        },
    )
}

fn messages(message: &Empty, field: u32) -> impl Iterator<Item = Empty> {
    blobs(message, field).map(|bytes| Empty::parse_from_bytes(bytes).unwrap())
}

fn number(message: &Empty, field: u32) -> u64 {
    match message.unknown_fields().get(field) {
        Some(UnknownValueRef::Varint(number)) => number,
        None => 0,
        other => panic!("expected a number in field {field}, and found {other:?}"),
    }
}

fn packed(message: &Empty, field: u32) -> Vec<u64> {
    let mut input = CodedInputStream::from_bytes(blobs(message, field).next().unwrap());
    std::iter::from_fn(|| (!input.eof().unwrap()).then(|| input.read_uint64().unwrap())).collect()
}
