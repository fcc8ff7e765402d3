//! A flame graph.

use std::collections::BTreeMap;
use std::io::{self, Write};

use inferno::flamegraph::color::{BackgroundColor, Color, PaletteMap, StrokeColor};
use inferno::flamegraph::{self, Options};
use quick_xml::escape::{escape, unescape};

use super::folded::{self, Folder};
use super::model::{Figures, Kind, Location, NANOSECONDS, NodeId, ROOT};

/// The share of the whole below which a frame is not drawn: about half a pixel.
const MIN_SHARE: f64 = 0.0005;
/// The most bytes of folded stacks, which have to be in memory at once. Beyond it the graph gets coarser.
const MAX_TEXT: usize = 4 << 20;

/// A unit, how many of it make a larger one, and that one's name. The largest is first.
const MULTIPLES: [(&str, f64, &str); 4] = [
    ("bytes", (1 << 30) as f64, "GiB"),
    ("bytes", (1 << 20) as f64, "MiB"),
    (NANOSECONDS, 1e9, "s"),
    (NANOSECONDS, 1e6, "ms"),
];

const OTHER: &str = "[other]";

const EMPTY: &str = r#"<svg xmlns="http://www.w3.org/2000/svg" width="1200" height="60"><text x="20" y="35">No samples</text></svg>"#;

pub(super) fn write(profile: &Figures, out: &mut dyn Write) -> io::Result<()> {
    if profile.stacks.is_empty() {
        return writeln!(out, "{EMPTY}");
    }
    let mut colors = PaletteMap::default();
    for location in &profile.tree.locations {
        colors.insert(name(location), color(location));
    }
    // The frame for the whole has no name.
    for note in ["", OTHER] {
        colors.insert(note, color(&Location::new(Kind::Note, note)));
    }
    let mut options = Options::default();
    options.title = profile.legend.title.to_owned();
    let total = profile.stacks.iter().map(|(_, weight)| weight.amount).sum();
    options.subtitle = Some(summary(profile, total));
    // A frame's figure is a whole number.
    (options.factor, options.count_name) = match profile.legend.unit {
        NANOSECONDS if total >= 1e9 => (1e-6, "ms".to_owned()),
        NANOSECONDS if total >= 1e6 => (1e-3, "\u{b5}s".to_owned()),
        unit => (1.0, unit.to_owned()),
    };
    options.name_type = "Frame:".to_owned();
    options.palette_map = Some(&mut colors);
    let white = Color::new(255, 255, 255);
    (options.bgcolors, options.stroke_color) =
        (Some(BackgroundColor::Flat(white)), StrokeColor::Color(white));
    // Common monospace fonts are a little wider than the default allows for.
    options.font_width = 0.62;
    options.min_width = 100.0 * MIN_SHARE;
    let mut svg = Vec::new();
    flamegraph::from_lines(&mut options, visible_stacks(profile)?.lines(), &mut svg)?;
    let svg = String::from_utf8(svg).map_err(io::Error::other)?;
    svg.split_inclusive("</text>")
        .try_for_each(|part| out.write_all(relabel(part).as_deref().unwrap_or(part).as_bytes()))
}

/// A thread's name keeps its spaces: after its bracket, no part of it passes for the amount.
fn name(location: &Location) -> String {
    let name = folded::name(location);
    if location.kind == Kind::Thread { name.replace(r"\u0020", " ") } else { name }
}

/// Green for the application, yellow for the JDK and blue for classes, each in shades that tell neighbours apart.
fn color(location: &Location) -> Color {
    let shade = location.name.bytes().fold(0_u8, |hash, byte| hash.wrapping_mul(31).wrapping_add(byte)) % 40;
    let is_jdk =
        ["java.", "javax.", "jdk.", "sun.", "com.sun."].iter().any(|root| location.name.starts_with(root));
    let [red, green, blue] = match location.kind {
        Kind::Method if is_jdk => [215, 175, 80],
        Kind::Method => [100, 190, 100],
        Kind::Class => [115, 165, 215],
        Kind::Thread => [180, 150, 205],
        Kind::Note => [190, 190, 190],
    };
    Color::new(red + shade, green + shade, blue + shade)
}

/// The total, which is otherwise seen only under the mouse.
fn summary(profile: &Figures, total: f64) -> String {
    let unit = profile.legend.unit;
    let larger = MULTIPLES.into_iter().find(|&(of, scale, _)| of == unit && total >= scale);
    let total = larger.map_or_else(
        || format!("{total:.0} {unit}"),
        |(_, scale, unit)| format!("{:.1} {unit}", total / scale),
    );
    format!("{total}, sampled over {:.1} s", profile.duration.as_secs_f64())
}

/// Where no script runs, inferno's label is the start of the name, which leaves only `java.l..` of most. This takes
/// the markup of one frame, and drops the package and then the class instead.
fn relabel(frame: &str) -> Option<String> {
    let (markup, label) = frame.strip_suffix("..</text>")?.rsplit_once('>')?;
    let title = markup.rsplit_once("<title>")?.1.split_once("</title>")?.0;
    let name = unescape(title.rsplit_once(" (")?.0).ok().filter(|name| !name.starts_with('['))?;
    let room = unescape(label).ok()?.chars().count();
    let mut tails = name.match_indices('.').map(|(dot, _)| &name[dot + 1..]);
    let last = name.rsplit('.').next()?;
    let fitting = tails.find(|tail| {
        (tail.starts_with(char::is_uppercase) || *tail == last) && tail.chars().count() <= room + 2
    });
    let label = fitting.map_or_else(|| last.chars().take(room).chain(['.'; 2]).collect(), str::to_owned);
    Some(format!("{markup}>{}</text>", escape(label)))
}

/// Folded stacks in which the callees that are too narrow to see are one frame, `[other]`.
fn visible_stacks(profile: &Figures) -> io::Result<String> {
    let nodes = &profile.tree.nodes;
    let mut widths = vec![0.0; nodes.len()];
    for &(node, weight) in &profile.stacks {
        widths[node as usize] = weight.amount;
    }
    for (id, node) in nodes.iter().enumerate().skip(1).rev() {
        widths[node.parent as usize] += widths[id];
    }
    let folder = Folder::new(&profile.tree, name);
    let mut min_width = MIN_SHARE * widths[ROOT as usize];
    loop {
        let mut merged = BTreeMap::<(NodeId, Option<&str>), f64>::new();
        for &(last, weight) in &profile.stacks {
            let mut node = last;
            while node != ROOT && widths[node as usize] < min_width {
                node = nodes[node as usize].parent;
            }
            *merged.entry((node, (node != last).then_some(OTHER))).or_default() += weight.amount;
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
    use super::super::table::tests::stack;
    use super::*;

    fn draw(table: &Table) -> String {
        let mut out = Vec::new();
        write(&table.profile(Legend { unit: "bytes", ..Legend::default() }, 1).0, &mut out).unwrap();
        String::from_utf8(out).unwrap()
    }

    #[test]
    fn a_profile_without_samples_says_so() {
        assert!(draw(&Table::new()).contains(">No samples<"));
    }

    #[test]
    fn a_narrow_frame_shows_what_tells_it_from_others() {
        let mut table = Table::new();
        for (method, amount) in [
            ("java.util.Wide.run", 840e4),
            ("java.util.HashMap.<init>", 100e4),
            ("java.util.HashMap.put", 30e4),
            ("java.util.HashMap.resize", 30e4),
        ] {
            table.add(&stack(&[method], "A"), Weight { count: 1.0, amount });
        }
        let svg = draw(&table);
        for label in ["java.util.Wide.run", "HashMap.&lt;init&gt;", "put", "re.."] {
            assert!(svg.contains(&format!(">{label}</text>")), "{label}");
        }
        assert!(svg.contains(">9.5 MiB, sampled over "));
    }

    #[test]
    fn a_profile_too_large_to_draw_gets_coarser_and_keeps_its_total() {
        let (mut table, long) = (Table::new(), "f".repeat(60_000));
        for number in 0..200 {
            let weight = Weight { count: 1.0, amount: if number == 0 { 801.0 } else { 1.0 } };
            table.add(&stack(&["main", &long, &format!("callee{number}")], "A"), weight);
        }
        let text = visible_stacks(&table.profile(Legend::default(), 1).0).unwrap().replace(&long, "f");
        assert_eq!(text, "main;f;[other] 199\nmain;f;callee0;A 801\n");
    }
}
