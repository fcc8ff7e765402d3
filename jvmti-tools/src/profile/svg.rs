//! A flame graph.

use std::collections::BTreeMap;
use std::io::{self, Write};

use inferno::flamegraph::color::BasicPalette;
use inferno::flamegraph::{self, Options, Palette};

use super::folded::Folder;
use super::model::{NodeId, Profile, ROOT};

/// The share of the whole below which a frame is not drawn: about half a pixel.
const MIN_SHARE: f64 = 0.0005;
/// The most bytes of folded stacks, which have to be in memory at once. Beyond it the graph gets coarser.
const MAX_TEXT: usize = 4 << 20;

const EMPTY: &str = r#"<svg xmlns="http://www.w3.org/2000/svg" width="1200" height="60"><text x="20" y="35">No samples</text></svg>"#;

pub(super) fn write(profile: &Profile, out: &mut dyn Write) -> io::Result<()> {
    if profile.stacks.is_empty() {
        return writeln!(out, "{EMPTY}");
    }
    let mut options = Options::default();
    options.title = profile.legend.title.to_owned();
    options.count_name = profile.legend.unit.to_owned();
    options.name_type = "Frame:".to_owned();
    options.colors = Palette::Basic(BasicPalette::Hot);
    options.deterministic = true;
    options.min_width = 100.0 * MIN_SHARE;
    flamegraph::from_lines(&mut options, visible_stacks(profile)?.lines(), out)
}

/// Folded stacks in which the callees that are too narrow to see are one frame, `[other]`.
fn visible_stacks(profile: &Profile) -> io::Result<String> {
    let nodes = &profile.tree.nodes;
    let mut widths = vec![0.0; nodes.len()];
    for &(node, weight) in &profile.stacks {
        widths[node as usize] = weight.amount;
    }
    for (id, node) in nodes.iter().enumerate().skip(1).rev() {
        widths[node.parent as usize] += widths[id];
    }
    let folder = Folder::new(&profile.tree);
    let mut min_width = MIN_SHARE * widths[ROOT as usize];
    loop {
        let mut merged = BTreeMap::<(NodeId, Option<&str>), f64>::new();
        for &(last, weight) in &profile.stacks {
            let mut node = last;
            while node != ROOT && widths[node as usize] < min_width {
                node = nodes[node as usize].parent;
            }
            *merged.entry((node, (node != last).then_some("[other]"))).or_default() += weight.amount;
        }
        let mut text = vec![0; MAX_TEXT];
        let mut room = &mut text[..];
        if merged
            .iter()
            .all(|(&(node, last), &amount)| folder.write_line(node, last, amount, &mut room).is_ok())
        {
            let length = MAX_TEXT - room.len();
            text.truncate(length);
            return String::from_utf8(text).map_err(io::Error::other);
        }
        min_width *= 2.0;
    }
}

#[cfg(test)]
mod tests {
    use super::super::model::{Legend, Weight};
    use super::super::table::Table;
    use super::*;

    #[test]
    fn a_profile_without_samples_says_so() {
        let tree = Table::<()>::new().tree().clone();
        let (profile, mut out) =
            (Profile { tree, stacks: vec![], legend: Legend::default(), period: 1 }, vec![]);
        write(&profile, &mut out).unwrap();
        assert!(str::from_utf8(&out).unwrap().contains(">No samples<"));
    }

    #[test]
    fn a_profile_too_large_to_draw_gets_coarser_and_keeps_its_total() {
        let (mut table, long) = (Table::<()>::new(), "f".repeat(60_000));
        for number in 0..200 {
            let weight = Weight { count: 1.0, amount: if number == 0 { 801.0 } else { 1.0 } };
            let frames = ["main", &long, &format!("callee{number}")].map(|name| (None, name.to_owned()));
            table.add(ROOT, &frames, "A", weight);
        }
        let stacks = table.totals().iter().map(|(&node, &weight)| (node, weight)).collect();
        let profile = Profile { tree: table.tree().clone(), stacks, legend: Legend::default(), period: 1 };
        let text = visible_stacks(&profile).unwrap().replace(&long, "f");
        assert_eq!(text, "main;f;[other] 199\nmain;f;callee0;A 801\n");
    }
}
