//! Folded stacks: a line for each, with its frames from the root, a space and its amount.

use std::borrow::Cow;
use std::io::{self, Write};

use super::model::{Figures, Kind, Location, NodeId, Tree};

pub(super) fn write(profile: &Figures, out: &mut dyn Write) -> io::Result<()> {
    let folder = Folder::new(&profile.tree, name);
    profile.stacks.iter().try_for_each(|&(node, weight)| folder.write_line(node, None, weight.amount, out))
}

pub(super) struct Folder<'a> {
    tree: &'a Tree,
    names: Vec<String>,
}

impl<'a> Folder<'a> {
    pub(super) fn new(tree: &'a Tree, name: fn(&Location) -> String) -> Self {
        Self { tree, names: tree.locations.iter().map(|location| name(location)).collect() }
    }

    /// Writes the stack that ends in `node`, with `last` as one more frame.
    pub(super) fn write_line(
        &self,
        node: NodeId,
        last: Option<&str>,
        amount: f64,
        out: &mut dyn Write,
    ) -> io::Result<()> {
        let frames = self.tree.stack(node).map(|name| &*self.names[name as usize]);
        let frames: Vec<_> = last.into_iter().chain(frames).collect();
        for (depth, frame) in frames.iter().enumerate().rev() {
            out.write_all(frame.as_bytes())?;
            out.write_all(if depth == 0 { b" " } else { b";" })?;
        }
        writeln!(out, "{amount:.0}")
    }
}

/// As in `pkg.Main.read:12`. A note is our own text, and keeps its spaces.
pub(super) fn name(location: &Location) -> String {
    match (location.kind, location.line) {
        (Kind::Note, _) => location.name.to_string(),
        (_, 0) => escape(&location.name).into_owned(),
        (_, line) => format!("{}:{line}", escape(&location.name)),
    }
}

/// Writes as Java's `\uXXXX` whatever would split a line, or is not allowed in the XML of a flame graph.
fn escape(name: &str) -> Cow<'_, str> {
    let is_special =
        |c: char| c.is_control() || c.is_whitespace() || matches!(c, ';' | '\\' | '\u{fffe}' | '\u{ffff}');
    if !name.contains(is_special) {
        return name.into();
    }
    name.chars().map(|c| if is_special(c) { format!("\\u{:04x}", u32::from(c)) } else { c.into() }).collect()
}
