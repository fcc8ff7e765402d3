//! Calls and fields by name, and descriptions.

use jvmti_agent::prelude::*;

use crate::cell::Cell;

rows! {
    OBJECT_ROWS: 1 x OBJECTS, with_object, |cell, jvmti, object|
    value { held(cell, object)? };
    describe_value { jvmti.describe_value(some(object)?) };
    JavaValue::call { held(cell, object)?.and_then(|value| call(cell, &value)) };
    JavaValue::field { held(cell, object)?.and_then(|value| value.field(cell.dice.among(["value", "name", "length"]))) };
    JavaValue::get { held(cell, object)?.and_then(|value| value.get::<Option<String>>()) };
    JavaValue::is_null { held(cell, object)?.map(|value| value.is_null()) };
    JavaValue::as_jvalue { held(cell, object)?.map(|value| _ = value.as_jvalue()) };
}

rows! {
    CLASS_ROWS: 1 x CLASSES, with_class, |cell, jvmti, class|
    find_class(cell.dice.among(["java.lang.String", "[I", ""]));
    JavaValue::find_class { held(cell, class)?.and_then(|class| class.find_class("java.lang.String")) };
    JavaValue::call_static { held(cell, class)?.and_then(|value| value.call_static("valueOf", class)) };
    JavaValue::static_field {
        held(cell, class)?.and_then(|class| class.static_field(cell.dice.among(["value", "sink", "serialVersionUID"])))
    };
}

/// Null never reaches the JVM, so it would be answered in any event.
fn some<'a, 'l>(object: &'a JObject<'l>) -> Option<&'a JObject<'l>> {
    (!object.is_null()).then_some(object)
}

fn held(cell: &Cell<'_>, object: &JObject<'_>) -> Option<Result<JavaValue>> {
    Some(cell.jvmti.value(some(object)?))
}

/// None of these takes a lock.
fn call(cell: &Cell<'_>, value: &JavaValue) -> Result<JavaValue> {
    match cell.dice.among(["getClass", "length", "intern", "equals", "concat"]) {
        name @ ("equals" | "concat") => cell.jvmti.value("text")?.call(name, value),
        name => value.call(name, ()),
    }
}
