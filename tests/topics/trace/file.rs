//! Reads a trace, and checks what holds for all of them.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use serde_json::Value;

/// Times are in nanoseconds.
#[derive(Clone, Debug)]
pub(crate) struct Span {
    pub(crate) name: String,
    pub(crate) category: String,
    pub(crate) exception: Option<String>,
    pub(crate) start: u64,
    pub(crate) end: u64,
    /// How many spans are around it.
    pub(crate) depth: usize,
}

/// Each track's name, and its spans by their start.
#[derive(Debug)]
pub(crate) struct Trace(pub(crate) Vec<(String, Vec<Span>)>);

impl Trace {
    pub(crate) fn read(path: &Path) -> Self {
        Self::parse(&fs::read(path).unwrap())
    }

    /// Fails unless this is JSON, each span's track has one name, and the spans of each track nest.
    pub(crate) fn parse(bytes: &[u8]) -> Self {
        let text = |value: &Value| value.as_str().unwrap().to_owned();
        let nanos = |value: &Value| u64::try_from((value.as_f64().unwrap() * 1e3).round() as i64).unwrap();
        let mut tracks = BTreeMap::new();
        for event in serde_json::from_slice::<Vec<Value>>(bytes).unwrap() {
            let id = (event["pid"].as_u64().unwrap(), event["tid"].as_u64().unwrap());
            if event["ph"] == "M" {
                assert_eq!(event["name"], "thread_name");
                assert!(tracks.insert(id, (text(&event["args"]["name"]), Vec::new())).is_none(), "{event}");
                continue;
            }
            assert_eq!(event["ph"], "X");
            tracks.get_mut(&id).expect("a named track").1.push(Span {
                name: text(&event["name"]),
                category: text(&event["cat"]),
                exception: event["args"]["exception"].as_str().map(String::from),
                start: nanos(&event["ts"]),
                end: nanos(&event["ts"]) + nanos(&event["dur"]),
                depth: 0,
            });
        }
        tracks.values_mut().for_each(|(_, spans)| nest(spans));
        Self(tracks.into_values().collect())
    }

    pub(crate) fn tracks(&self, name: &str) -> Vec<&[Span]> {
        self.0.iter().filter(|(other, _)| other.starts_with(name)).map(|(_, spans)| &spans[..]).collect()
    }

    /// The spans of methods.
    pub(crate) fn calls(&self) -> Vec<&Span> {
        self.0.iter().flat_map(|(_, spans)| spans).filter(|span| span.category != "gc").collect()
    }
}

fn nest(spans: &mut [Span]) {
    // Of two with the same times, the outer one was written later.
    spans.reverse();
    spans.sort_by_key(|span| (span.start, std::cmp::Reverse(span.end)));
    let mut open: Vec<Span> = Vec::new();
    for span in spans {
        while open.pop_if(|outer| outer.end <= span.start && outer.end < span.end).is_some() {}
        assert!(open.last().is_none_or(|outer| span.end <= outer.end), "{span:?} overlaps {open:?}");
        span.depth = open.len();
        open.push(span.clone());
    }
}

/// As in `0:nest 1:leaf`: the depth and the method of each span.
pub(crate) fn outline<'a>(spans: impl IntoIterator<Item = &'a Span>) -> String {
    let short = |span: &Span| format!("{}:{}", span.depth, span.name.strip_prefix("Traced$Work.").unwrap());
    spans.into_iter().map(short).collect::<Vec<_>>().join(" ")
}
