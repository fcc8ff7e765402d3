//! The model of `events.spec`, and its parser.

mod param;
#[cfg(test)]
mod tests;

pub use param::{Accessor, EventParam, ParamType};

use crate::blocks::{self, Block, Place, Result};
use crate::{Constants, Phase, Version, snake_case};

const FILE: &str = "spec/events.spec";
const TEXT: &str = include_str!("../../events.spec");

/// The number of the event in the first slot of the callback table.
pub const FIRST_EVENT: u32 = 50;

/// Lower numbers are kept for the events that `jvmti-agent` raises itself.
pub(crate) const FIRST_EXTENSION: u32 = 46;

/// The words that `traits` takes. The head of `events.spec` explains them.
pub const TRAITS: [&str; 6] =
    ["returns-to-frame", "ends-frame", "resends-stop", "drops-stop", "needs-mounts", "replayable"];

/// Everything in `events.spec`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Events {
    /// The events, by number.
    pub events: Vec<Event>,
    /// The vendors' events, by number. All come before the first slot.
    pub extensions: Vec<Event>,
    /// The numbers that have a slot and no event.
    pub reserved: Vec<u32>,
}

impl Events {
    /// The extension events and the standard ones, by number.
    pub fn all(&self) -> impl Iterator<Item = &Event> {
        self.extensions.iter().chain(&self.events)
    }
}

/// How a JVM describes a vendor's event.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Extension {
    /// The id that the JVM lists it under.
    pub id: String,
    /// The parameters that an older JVM passes in place of the event's own.
    pub older: Option<Vec<ParamType>>,
}

/// One event.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Event {
    /// The event's number in `jvmtiEvent`.
    pub number: u32,
    /// JVMTI's name, such as `VMInit`.
    pub name: String,
    /// What happened.
    pub doc: String,
    /// The first version that has the event.
    pub since: Version,
    /// What an agent needs in order to get the event.
    pub capabilities: Vec<String>,
    /// Capabilities that a handler takes too, although the event can be enabled without them.
    pub also_takes: Vec<String>,
    /// Capabilities that make the JVM send the event earlier or more often.
    pub widened_by: Vec<String>,
    /// When the event is specified to arrive.
    pub phases: Vec<Phase>,
    /// Whether the event can be enabled for one thread.
    pub per_thread: PerThread,
    /// What a handler may call.
    pub calls: Calls,
    /// Whether the event is withheld when the agent's own JNI call causes it.
    pub suppressed_on_reentry: bool,
    /// Whether a handler may throw into the application.
    pub may_throw: bool,
    /// Those of [`TRAITS`] that it has.
    pub traits: Vec<String>,
    /// The callback's parameters after the `jvmtiEnv*`.
    pub params: Vec<EventParam>,
    /// What a vendor's event has in place of a slot.
    pub extension: Option<Extension>,
}

/// Whether an event can be enabled for one thread.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PerThread {
    /// It can.
    Yes,
    /// It cannot.
    No,
    /// The specification allows it, and HotSpot refuses.
    NotOnHotSpot,
}

/// What a handler may call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Calls {
    /// JVMTI and JNI.
    Jni,
    /// JVMTI only.
    NoJni,
    /// A few JVMTI functions.
    Restricted,
}

/// Parses `events.spec`.
pub fn events() -> Result<Events> {
    parse_events(TEXT)
}

/// Parses text in the format of `events.spec`.
pub fn parse_events(text: &str) -> Result<Events> {
    parse(text, &crate::constants()?)
}

impl Event {
    /// The name of the Rust type, such as `VmInit`.
    pub fn type_name(&self) -> String {
        snake_case(&self.name)
            .split('_')
            .filter(|word| !word.is_empty())
            .map(|word| word[..1].to_uppercase() + &word[1..])
            .collect()
    }

    /// The index in the callback table.
    pub fn slot(&self) -> u32 {
        self.number - FIRST_EVENT
    }

    fn parse(block: &Block<'_>, constants: &Constants) -> Result<Self> {
        let is_extension = block.head.key == "extension";
        let mut keys = vec![
            "doc",
            "since",
            "capability",
            "also-takes",
            "widened-by",
            "phases",
            "per-thread",
            "calls",
            "re-entry",
            "may-throw",
            "traits",
            "param",
        ];
        keys.extend(is_extension.then_some(["id", "older"]).into_iter().flatten());
        block.allow(&keys)?;
        let (number, name) = block.number_and_name()?;
        let capabilities = |key| -> Result<Vec<String>> {
            let Some(line) = block.optional(key)? else { return Ok(Vec::new()) };
            let known = |name: &str| match constants.capability(name) {
                Some(_) => Ok(name.to_owned()),
                None => Err(line.at.error(format!("unknown capability `{name}`"))),
            };
            line.value.split_whitespace().map(known).collect()
        };
        let calls_line = block.required("calls")?;
        let calls = calls_line.choice(&[
            ("jni", Calls::Jni),
            ("no-jni", Calls::NoJni),
            ("restricted", Calls::Restricted),
        ])?;
        let params = param::parse_all(block)?;
        let has_jni_env = params.iter().any(|param| param.ty == ParamType::JniEnv);
        // A vendor may pass a `JNIEnv*` that cannot be used.
        if (calls == Calls::Jni) != has_jni_env && !(is_extension && has_jni_env) {
            return Err(calls_line.at.error("`calls jni` and a `JNIEnv*` parameter go together"));
        }
        let traits = block.optional("traits")?.into_iter().flat_map(|line| {
            line.value.split_whitespace().map(move |word| match TRAITS.contains(&word) {
                true => Ok(word.to_owned()),
                false => Err(line.at.error(format!("a trait is one of {}, not `{word}`", TRAITS.join(", ")))),
            })
        });
        let may_throw = block.optional("may-throw")?;
        Ok(Self {
            number,
            name: name.to_owned(),
            doc: block.required("doc")?.value.to_owned(),
            since: Version::parse(block.required("since")?)?,
            capabilities: capabilities("capability")?,
            also_takes: capabilities("also-takes")?,
            extension: is_extension.then(|| param::parse_extension(block, &params)).transpose()?,
            widened_by: capabilities("widened-by")?,
            phases: Phase::parse_list(block.required("phases")?)?,
            per_thread: block.required("per-thread")?.choice(&[
                ("yes", PerThread::Yes),
                ("no", PerThread::No),
                ("not-on-hotspot", PerThread::NotOnHotSpot),
            ])?,
            calls,
            suppressed_on_reentry: block
                .required("re-entry")?
                .choice(&[("suppressed", true), ("delivered", false)])?,
            may_throw: may_throw.map_or(Ok(false), |line| line.choice(&[("yes", true), ("no", false)]))?,
            traits: traits.collect::<Result<_>>()?,
            params,
        })
    }
}

fn parse(text: &str, constants: &Constants) -> Result<Events> {
    let mut spec = Events { events: Vec::new(), extensions: Vec::new(), reserved: Vec::new() };
    let mut lines: Vec<usize> = Vec::new();
    for block in blocks::parse(FILE, text)? {
        let at = block.head.at;
        let number = match block.head.key {
            "event" | "extension" => {
                let event = Event::parse(&block, constants)?;
                if spec.all().any(|other| other.type_name() == event.type_name()) {
                    return Err(at.error(format!("duplicate name `{}`", event.name)));
                }
                if event.extension.is_some() {
                    let lowest = spec.extensions.last().map_or(FIRST_EXTENSION, |last| last.number + 1);
                    if !(lowest..FIRST_EVENT).contains(&event.number) {
                        let cause = format!(
                            "an extension's number ascends, so here it is at least {lowest}, and is below {FIRST_EVENT}"
                        );
                        return Err(at.error(cause));
                    }
                    spec.extensions.push(event);
                    continue;
                }
                let number = event.number;
                spec.events.push(event);
                number
            }
            "reserved" => {
                block.allow(&[])?;
                let number = block.head.value.parse().map_err(|_| at.error("expected `reserved NUMBER`"))?;
                spec.reserved.push(number);
                number
            }
            other => {
                return Err(at.error(format!("expected `event`, `extension` or `reserved`, not `{other}`")));
            }
        };
        // Slots are laid out in file order, so a gap would shift every later callback.
        let expected = FIRST_EVENT + lines.len() as u32;
        if let Some(first) = number.checked_sub(FIRST_EVENT).and_then(|slot| lines.get(slot as usize)) {
            return Err(at.error(format!("duplicate number {number}, first used on line {first}")));
        } else if number != expected {
            return Err(
                at.error(format!("number {expected} must come next, as an event or reserved, not {number}"))
            );
        }
        lines.push(at.line);
    }
    if spec.events.is_empty() {
        return Err(Place::start(FILE).error("there is no `event`"));
    }
    Ok(spec)
}
