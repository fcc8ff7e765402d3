//! The model of `synthetic.spec`, and its parser.

use crate::Phase;
use crate::blocks::{self, Result};
use crate::events::FIRST_EXTENSION;

/// The lowest number that an event can have.
const FIRST: u32 = 32;

/// An event that `jvmti-agent` raises itself.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Synthetic {
    /// Its number, which is none of JVMTI's.
    pub number: u32,
    /// The name of its type.
    pub name: String,
    /// What happened.
    pub doc: String,
    /// When it arrives.
    pub phases: Vec<Phase>,
    /// Whether a handler may use JNI.
    pub has_jni: bool,
    /// For an event of instrumentation, the variant of `Happening` that it is made from.
    pub happening: Option<String>,
    /// What a handler may take after the event.
    pub parameters: Option<Parameters>,
}

/// The Java values that a handler's further parameters stand for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Parameters {
    /// The method's leading arguments.
    Arguments,
    /// Its local variables, by name.
    Locals,
}

/// Parses `synthetic.spec`.
pub fn synthetic() -> Result<Vec<Synthetic>> {
    parse(include_str!("../synthetic.spec"))
}

fn parse(text: &str) -> Result<Vec<Synthetic>> {
    let mut events = Vec::new();
    for (expected, block) in (FIRST..).zip(blocks::parse("spec/synthetic.spec", text)?) {
        block.allow(&["doc", "phases", "calls", "happening", "parameters"])?;
        let (number, name) = block.number_and_name()?;
        if block.head.key != "event" || number != expected || number >= FIRST_EXTENSION {
            let cause = format!("expected `event {expected} Name`, with a number below {FIRST_EXTENSION}");
            return Err(block.head.at.error(cause));
        }
        events.push(Synthetic {
            number,
            name: name.to_owned(),
            doc: block.required("doc")?.value.to_owned(),
            phases: Phase::parse_list(block.required("phases")?)?,
            has_jni: block.required("calls")?.choice(&[("jni", true), ("no-jni", false)])?,
            happening: block.optional("happening")?.map(|line| line.value.to_owned()),
            parameters: (block.optional("parameters")?)
                .map(|line| {
                    line.choice(&[("arguments", Parameters::Arguments), ("locals", Parameters::Locals)])
                })
                .transpose()?,
        });
    }
    Ok(events)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_number_out_of_order_is_refused() {
        let text = "event 32 A\n  doc B\n  phases live\n  calls jni\n";
        assert_eq!(parse(text).unwrap()[0].name, "A");
        let error = parse(&text.repeat(2)).unwrap_err().to_string();
        assert!(error.starts_with("spec/synthetic.spec:5: expected `event 33 Name`"), "{error}");
    }
}
