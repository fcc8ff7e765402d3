//! Java's values in JSON.

use jvmti_agent::Variable;
use jvmti_agent::prelude::*;
use serde::{Serialize, Serializer};
use serde_json::Value;

/// A number, a boolean, null or a short string as itself, and anything else as its description.
pub(super) fn value(jvmti: &Jvmti, value: JValue<'_>) -> Value {
    let text = jvmti.describe_value(value).unwrap_or_else(|error| format!("<{error}>"));
    if text.starts_with('"') && text.ends_with('"') {
        return Value::String(jvmti.value(value).and_then(|whole| whole.get()).unwrap_or(text));
    }
    match serde_json::from_str(&text) {
        Ok(plain @ (Value::Null | Value::Bool(_) | Value::Number(_))) => plain,
        _ => Value::String(text),
    }
}

/// An object whose keys stay in order.
pub(super) struct Variables(Vec<(String, Value)>);

impl Variables {
    pub(super) fn new<'a>(jvmti: &Jvmti, all: impl Iterator<Item = Variable<'a>>) -> Self {
        let pairs = all.enumerate().map(|(index, variable)| {
            let name = variable.name().map_or_else(|| format!("arg{index}"), str::to_owned);
            (name, value(jvmti, variable.value()))
        });
        Self(pairs.collect())
    }
}

impl Serialize for Variables {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().map(|(name, value)| (name, value)))
    }
}
