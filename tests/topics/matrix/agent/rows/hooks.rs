//! The functions of typed hooks. They come only for the methods of `VictimWoven`.

use jvmti_agent::jni::strings::JNIStr;
use jvmti_agent::prelude::*;

use crate::cell::Cell;
use crate::subjects::OBJECTS;

rows! {
    ROWS: 8 x NOTHING, with_nothing, |cell, jvmti, ()|
    woven_lines();
    MethodEntered::arguments { describe(jvmti, cell.event::<MethodEntered>()?.arguments()) };
    MethodExited::arguments { describe(jvmti, cell.event::<MethodExited>()?.arguments()) };
    MethodUnwound::arguments { describe(jvmti, cell.event::<MethodUnwound>()?.arguments()) };
    LineReached::locals { describe(jvmti, cell.event::<LineReached>()?.locals()) };
    LineReached::source_file { Ok(cell.event::<LineReached>()?.source_file()) };
    LineReached::frame { cell.event::<LineReached>()?.frame() };
    LineReached::this { cell.event::<LineReached>()?.this() };
    MethodExited::this { cell.event::<MethodExited>()?.this() };
    MethodEntered::carry { cell.event::<MethodEntered>()?.carry(jvmti.find_class("Victim")) };
    MethodExited::carried { cell.event::<MethodExited>()?.carried::<Result<JavaValue>>() };
    MethodUnwound::carried { cell.event::<MethodUnwound>()?.carried::<Result<JavaValue>>() };
    MethodEntered::throw_new { cell.event::<MethodEntered>()?.throw_new(thrown(cell), "thrown") };
    MethodExited::throw_new { cell.event::<MethodExited>()?.throw_new(thrown(cell), "thrown") };
    MethodUnwound::throw_new { cell.event::<MethodUnwound>()?.throw_new(thrown(cell), "thrown") };
    MethodEntered::set_argument {
        let event = cell.event::<MethodEntered>()?;
        with_value(cell, |value| event.set_argument(cell.dice.below(7), value))
    };
    MethodEntered::return_early {
        let event = cell.event::<MethodEntered>()?;
        with_value(cell, |value| event.return_early(value))
    };
    MethodExited::set_return_value {
        let event = cell.event::<MethodExited>()?;
        with_value(cell, |value| event.set_return_value(value))
    };
    MethodUnwound::set_return_value {
        let event = cell.event::<MethodUnwound>()?;
        with_value(cell, |value| event.set_return_value(value))
    };
}

fn describe<'a>(jvmti: &Jvmti, all: Result<impl Iterator<Item = jvmti_agent::Variable<'a>>>) -> Result<()> {
    all?.try_for_each(|one| jvmti.describe_value(one.value()).map(drop))
}

fn thrown(cell: &Cell<'_>) -> &'static JNIStr {
    let unfit = [
        jni_str!("java/lang/VirtualMachineError"),
        jni_str!("java/lang/Object"),
        jni_str!("[I"),
        jni_str!(""),
    ];
    cell.dice.among([jni_str!("java/lang/ArithmeticException"), cell.dice.among(unfit)])
}

fn with_value(cell: &Cell<'_>, change: impl Fn(JValue<'_>) -> Result<()>) -> Result<()> {
    let name = cell.dice.pick(OBJECTS).filter(|_| cell.dice.below(3) > 0);
    let with_object =
        name.and_then(|name| cell.with_object(name, |object| Some(change(JValue::Object(object)))));
    with_object.unwrap_or_else(|| change(cell.dice.among([JValue::Int(1), JValue::Long(-1), JValue::Void])))
}
