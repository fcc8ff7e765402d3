//! `cargo jvmti events`.

use std::array;

use anyhow::{Result, bail};
use jvmti_spec::{Constants, Event, Synthetic, constants, events, synthetic};

const COLUMNS: usize = 6;
const HEADINGS: [&str; COLUMNS] = ["Event", "Capability", "Phases", "First JDK", "On attach", "Signature"];

/// These need no capability, but have passed by the time of an attach.
const START_UP: [&str; 2] = ["VMStart", "VMInit"];

const INTRODUCTION: &str = "\
# Events

<!-- Made by `cargo jvmti events --markdown`. -->

A handler's parameter has the event's type, and the agent takes the capability by itself. The signature is that of
the C callback, after its `jvmtiEnv*`. \"On attach\" says whether HotSpot gives the event to an agent that is loaded
into a running JVM. `cargo jvmti events NAME` describes one event, and `cargo doc --open` shows the Rust types of
its arguments.

The synthetic events are the framework's own: those of [an agent's life](life-cycle.md#life-cycle-events), and those of
[instrumentation](instrumentation.md).
";

/// The cells of an event's row. `mark` goes around what is code.
fn row(event: &Event, constants: &Constants, mark: &str) -> [String; COLUMNS] {
    let code = |text: &str| format!("{mark}{text}{mark}");
    let capabilities = || event.capabilities.iter().chain(&event.also_takes);
    let on_attach = !START_UP.contains(&event.name.as_str())
        && capabilities().all(|name| constants.capability(name).is_some_and(|found| found.on_attach));
    let params = event.params.iter().map(|param| format!("{} {}", param.ty.c_name(), param.name));
    [
        code(&event.type_name()) + if event.extension.is_some() { " (extension)" } else { "" },
        if capabilities().next().is_none() {
            "none".to_owned()
        } else {
            list(capabilities().map(|name| code(name)))
        },
        list(event.phases.iter().map(|phase| phase.word().to_owned())),
        event.since.first_jdk().to_string(),
        if on_attach { "yes" } else { "no" }.to_owned(),
        code(&format!("({})", list(params))),
    ]
}

/// It has no C callback. What serves it decides what it needs.
fn synthetic_row(event: &Synthetic, mark: &str) -> [String; COLUMNS] {
    let by_level =
        |otherwise: &str| if event.happening.is_some() { "by level" } else { otherwise }.to_owned();
    [
        format!("{mark}{}{mark} (synthetic)", event.name),
        by_level("none"),
        list(event.phases.iter().map(|phase| phase.word().to_owned())),
        "any".to_owned(),
        by_level("yes"),
        "none".to_owned(),
    ]
}

fn list(items: impl Iterator<Item = String>) -> String {
    items.collect::<Vec<_>>().join(", ")
}

/// The standard events, and then the extension events.
fn all() -> Result<Vec<Event>> {
    let spec = events()?;
    Ok([spec.events, spec.extensions].concat())
}

fn rows(mark: &str) -> Result<Vec<[String; COLUMNS]>> {
    let constants = constants()?;
    let own = synthetic()?;
    let own = own.iter().map(|event| synthetic_row(event, mark));
    Ok(all()?.iter().map(|event| row(event, &constants, mark)).chain(own).collect())
}

pub(crate) fn table() -> Result<String> {
    let mut rows = rows("")?;
    rows.insert(0, HEADINGS.map(str::to_owned));
    let widths: [_; COLUMNS] = array::from_fn(|i| rows.iter().map(|row| row[i].len()).max().unwrap_or(0));
    let line = |row: &[String; COLUMNS]| {
        let cells: String = row.iter().zip(widths).map(|(cell, width)| format!("{cell:width$}  ")).collect();
        format!("{}\n", cells.trim_end())
    };
    Ok(rows.iter().map(line).collect())
}

pub(crate) fn markdown() -> Result<String> {
    let body: String = rows("`")?.iter().map(|row| format!("| {} |\n", row.join(" | "))).collect();
    Ok(format!("{INTRODUCTION}\n| {} |\n{}|\n{body}", HEADINGS.join(" | "), "|---".repeat(COLUMNS)))
}

/// Describes the event, whose name may be written as `VmInit`, `VMInit` or `vm_init`.
pub(crate) fn describe(name: &str) -> Result<String> {
    let (all, plain) = (all()?, name.replace(['_', '-'], ""));
    let (own, fact) = (synthetic()?, |(heading, cell): (&str, String)| format!("{heading:12}{cell}\n"));
    if let Some(event) = own.iter().find(|event| event.name.eq_ignore_ascii_case(&plain)) {
        let facts: String = HEADINGS.into_iter().zip(synthetic_row(event, "")).map(fact).collect();
        return Ok(format!("{facts}\n{}\n", event.doc));
    }
    let Some(event) = all.iter().find(|event| event.name.eq_ignore_ascii_case(&plain)) else {
        let names = all.iter().map(Event::type_name).chain(own.into_iter().map(|event| event.name));
        bail!("unknown event `{name}`; the events are {}", list(names));
    };
    let cells = HEADINGS.into_iter().zip(row(event, &constants()?, ""));
    let id = event.extension.iter().map(|extension| ("Id", extension.id.clone()));
    let facts: String = cells.chain(id).map(fact).collect();
    let documented = event.params.iter().filter(|param| !param.doc.is_empty());
    let params: String = documented.map(|param| format!("  {}: {}\n", param.name, param.doc)).collect();
    Ok(format!("{facts}\n{}\n{params}", event.doc))
}
