//! Hooks on the classes of this topic. The options name what is subscribed at run time besides.
#![forbid(unsafe_code)]

mod arguments;
mod changes;
mod lines;

use std::sync::Once;

use jvmti_agent::Variable;
use jvmti_agent::prelude::*;

/// Floating-point numbers show as their bits, and an object as its class.
fn show<'a>(jvmti: &Jvmti, all: impl Iterator<Item = Variable<'a>>) -> Result<String> {
    let show = |variable: Variable<'_>| {
        let value = match variable.value() {
            JValue::Object(object) if object.is_null() => "null".to_owned(),
            JValue::Object(object) => jvmti.object_class_name(object)?,
            JValue::Bool(value) => value.to_string(),
            JValue::Byte(value) => value.to_string(),
            JValue::Char(value) => value.to_string(),
            JValue::Short(value) => value.to_string(),
            JValue::Int(value) => value.to_string(),
            JValue::Long(value) => value.to_string(),
            JValue::Float(value) => value.to_bits().cast_signed().to_string(),
            JValue::Double(value) => value.to_bits().cast_signed().to_string(),
            JValue::Void => "void".to_owned(),
        };
        Ok(format!("{}={value}", variable.name().unwrap_or("?")))
    };
    Ok(all.map(show).collect::<Result<Vec<_>>>()?.join(" "))
}

/// For the generated class `Signatures`.
struct Signatures;

#[jvmti_listener]
impl Signatures {
    #[jvmti_event]
    fn entered(&self, event: &MethodEntered) -> Result<()> {
        println!("entered: {}", show(event.jvmti(), event.arguments()?)?);
        Ok(())
    }

    /// Gives each parameter the value of the next one of its type.
    #[jvmti_event(methods = "Signatures*.*Rotated", changes)]
    fn rotate(&self, event: &MethodEntered) -> Result<()> {
        let all: Vec<_> = event.arguments()?.collect();
        for (index, own) in all.iter().enumerate() {
            if let Some(next) = all[index + 1..].iter().find(|next| next.descriptor() == own.descriptor()) {
                event.set_argument(index, next.value())?;
            }
        }
        Ok(())
    }

    #[jvmti_event]
    fn exited(&self, event: &MethodExited) -> Result<()> {
        println!("ended: {}", show(event.jvmti(), event.arguments()?)?);
        Ok(())
    }

    #[jvmti_event]
    fn unwound(&self, event: &MethodUnwound) -> Result<()> {
        println!("ended: {}", show(event.jvmti(), event.arguments()?)?);
        Ok(())
    }
}

#[derive(Listener)]
struct Hooks(Option<(arguments::Arguments, changes::Changes, lines::Lines)>);

impl Agent for Hooks {
    fn load(vm: &mut Load<'_>) -> Result<Self> {
        let jvmti = vm.jvmti();
        match vm.options().as_str() {
            "signatures" => {
                jvmti.subscribe_methods(Methods::matching("Signatures*.generated*")?, Signatures)?.keep();
                return Ok(Self(None));
            }
            "bound" => {
                jvmti.subscribe_methods(Methods::matching("Typed.over(String)")?, arguments::bound {})?.keep()
            }
            "later" => {
                let (first, methods) = (Once::new(), Methods::matching("Shop.price")?);
                jvmti.subscribe_methods(methods.clone(), |_: &MethodEntered| {})?.keep();
                let subscribe = move |event: &MethodExited| {
                    let print = |event: &MethodEntered| println!("later: {}", event.method());
                    first.call_once(|| {
                        event
                            .jvmti()
                            .subscribe_methods(Methods::at_line("Shop.java:9").unwrap(), print)
                            .unwrap()
                            .keep()
                    });
                };
                jvmti.subscribe_methods(methods, subscribe)?.keep();
                return Ok(Self(None));
            }
            "arena" => {
                let call = |event: &MethodEntered| {
                    _ = event.jvmti().value(event.thread()).and_then(|own| own.call("getName", ()))
                };
                jvmti.subscribe_methods(Methods::matching("jdk.internal.misc.Unsafe.getInt*")?, call)?.keep();
                return Ok(Self(None));
            }
            "address" => {
                let read = |jvmti: &Jvmti| {
                    if jvmti.version().jdk() >= 19 {
                        return jvmti
                            .find_class("java.lang.foreign.MemorySegment")?
                            .call_static("ofAddress", 8);
                    }
                    let address =
                        jvmti.find_class("jdk.incubator.foreign.MemoryAddress")?.call_static("ofLong", 8)?;
                    jvmti.find_class("jdk.incubator.foreign.CLinker")?.call_static("toJavaString", &address)
                };
                let call = move |event: &MethodEntered| match read(event.jvmti()) {
                    Ok(value) => println!("address: {value}"),
                    Err(error) => println!("address: {error}"),
                };
                jvmti.subscribe_methods(Methods::matching("DeepClosing.main")?, call)?.keep();
                return Ok(Self(None));
            }
            "deep" => {
                let call = |event: &MethodEntered| -> Result<()> {
                    if event.jvmti().thread_name(event.thread())? == "reader" {
                        let work = || event.jvmti().find_class("DeepClosing")?.call_static("work", 20);
                        println!(
                            "work: {}",
                            work().map_or_else(|error| error.to_string(), |_| "done".into())
                        );
                    }
                    Ok(())
                };
                jvmti
                    .subscribe_methods(Methods::matching("jdk.internal.misc.Unsafe.getIntUnaligned")?, call)?
                    .keep();
                return Ok(Self(None));
            }
            "interpreted" => {
                let print = |event: &MethodExited| println!("plain: {}", event.method());
                jvmti.subscribe_methods(Methods::matching("Typed.over")?.interpreted(), print)?.keep();
            }
            _ => {}
        }
        Ok(Self(Some((arguments::Arguments, changes::Changes, lines::Lines::default()))))
    }
}

export_agent!(Hooks);
