//! Listeners at the stubs level. It takes commands from its options, between semicolons, and from the name of each
//! thread that starts with `do `.
#![forbid(unsafe_code)]

use std::collections::BTreeMap;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use jvmti_agent::instrumentation::{Call, Happening, HotSpot, Observer, instrumentation};
use jvmti_agent::prelude::*;
use jvmti_agent::{EventId, EventMask, Phase};

static SUBSCRIPTIONS: Mutex<BTreeMap<String, Subscription>> = Mutex::new(BTreeMap::new());

fn unsubscribe(label: &str) {
    let subscription = SUBSCRIPTIONS.lock().unwrap().remove(label);
    drop(subscription);
}

fn text(jvmti: &Jvmti, object: &JObject<'_>) -> Result<String> {
    jvmti.with_jni(|env| {
        let signature = jni_sig!("(Ljava/lang/Object;)Ljava/lang/String;");
        let text = env.call_static_method(
            jni_str!("java/lang/String"),
            jni_str!("valueOf"),
            signature,
            &[object.into()],
        )?;
        Ok(env.cast_local::<JString<'_>>(text.l()?)?.try_to_string(env)?)
    })
}

/// Prints each event after its label.
struct Log(String);

#[jvmti_listener]
impl Log {
    #[jvmti_event]
    fn entered(&self, event: &MethodEntered) -> Result<()> {
        assert_eq!(&event.jvmti().method_name(event.frame()?.method())?, event.method());
        let this = event.this()?.map(|this| text(event.jvmti(), this)).transpose()?;
        println!(
            "{}: > {}{}",
            self.0,
            event.method(),
            this.map_or(String::new(), |this| format!(" on {this}"))
        );
        Ok(())
    }

    #[jvmti_event]
    fn exited(&self, event: &MethodExited) -> Result<()> {
        let value = match event.return_value() {
            JValue::Object(object) => text(event.jvmti(), object)?,
            value => format!("{value:?}"),
        };
        println!("{}: < {} {value}", self.0, event.method());
        Ok(())
    }

    #[jvmti_event]
    fn unwound(&self, event: &MethodUnwound) -> Result<()> {
        let exception = event.exception().ok_or_else(|| Error::msg("no exception"))?;
        println!("{}: ! {} {}", self.0, event.method(), text(event.jvmti(), exception)?);
        Ok(())
    }
}

/// Counts events, and the calls that each thread has open.
struct Count {
    entries: AtomicU64,
    ends: AtomicU64,
    unpaired: AtomicU64,
    hidden: AtomicU64,
    open: PerThread<u64>,
}

#[jvmti_listener]
impl Count {
    #[jvmti_event]
    fn entered(&self, event: &MethodEntered) -> Result<()> {
        self.entries.fetch_add(1, Relaxed);
        let class = event.method().class();
        if class.contains("$$Lambda") || class.ends_with("LambdaForm$MH") {
            self.hidden.fetch_add(1, Relaxed);
        }
        // A thread that attaches runs its own constructor, and is the current thread before it is whole.
        if class == "java.lang.Thread" {
            event.jvmti().thread_name(event.thread())?;
        }
        self.open.with(|open| *open += 1)
    }

    #[jvmti_event]
    fn exited(&self, _: &MethodExited) -> Result<()> {
        self.end()
    }

    #[jvmti_event]
    fn unwound(&self, _: &MethodUnwound) -> Result<()> {
        self.end()
    }

    fn end(&self) -> Result<()> {
        self.ends.fetch_add(1, Relaxed);
        self.open.with(|open| match open {
            0 => _ = self.unpaired.fetch_add(1, Relaxed),
            _ => *open -= 1,
        })
    }

    #[jvmti_event]
    fn report(&self, _: &VmDeath) {
        let Self { entries, ends, unpaired, hidden, .. } = self;
        println!("entries={entries:?} ends={ends:?} unpaired={unpaired:?} hidden={hidden:?}");
    }
}

/// Hears of each exit that reaches native code, whatever the handlers' patterns and durations.
struct Spy;

impl Observer<HotSpot> for Spy {
    fn observe(&self, call: &Call<'_>, _: &Happening<'_>) {
        println!("native: {}", call.method());
    }
}

fn print_code(jvmti: &Jvmti, name: &str) -> Result<()> {
    jvmti.with_jni(|env| {
        let class = env.find_class(jni::strings::JNIString::new(name))?;
        let mut code = BTreeMap::new();
        for method in jvmti.class_methods(&class)? {
            code.insert(jvmti.method_name(method)?.to_string(), jvmti.bytecodes(method)?);
        }
        println!("code: {code:?}");
        Ok(())
    })
}

fn call_inner(event: &MethodEntered) -> Result<()> {
    let result = event.with_jni(|env| {
        Ok(env.call_static_method(jni_str!("Subject"), jni_str!("inner"), jni_sig!("()I"), &[])?.i()?)
    })?;
    println!("reenter: {} got {result}", event.method());
    Ok(())
}

fn obey(jvmti: &Jvmti, command: &str) -> Result<()> {
    let (label, subscription) = match command.split(' ').collect::<Vec<_>>()[..] {
        ["drop", label] => {
            unsubscribe(label);
            return Ok(());
        }
        ["code", class] => return print_code(jvmti, class),
        ["spy"] => {
            return instrumentation(jvmti)?
                .add_listener(Spy, EventMask::of(EventId::METHOD_EXITED))
                .map(drop);
        }
        ["log", label, pattern] => {
            (label, jvmti.subscribe_methods(Methods::matching(pattern)?, Log(label.into()))?)
        }
        ["slow", label, pattern, millis] => {
            let methods = Methods::matching(pattern)?.min_duration(Duration::from_millis(millis.parse()?));
            (label, jvmti.subscribe_methods(methods, Log(label.into()))?)
        }
        [label @ "count", pattern] => {
            let [entries, ends, unpaired, hidden] = Default::default();
            let count = Count { entries, ends, unpaired, hidden, open: PerThread::new(jvmti)? };
            (label, jvmti.subscribe_methods(Methods::matching(pattern)?, count)?)
        }
        [label @ "reenter", pattern] => {
            (label, jvmti.subscribe_methods(Methods::matching(pattern)?, call_inner)?)
        }
        [label @ "panic", pattern] => {
            let handler = |event: &MethodEntered| assert_eq!(event.method().name(), "", "on purpose");
            (label, jvmti.subscribe_methods(Methods::matching(pattern)?, handler)?)
        }
        [label @ "once", pattern] => {
            let handler = |event: &MethodEntered| {
                println!("once: {}", event.method());
                unsubscribe("once");
            };
            (label, jvmti.subscribe_methods(Methods::matching(pattern)?, handler)?)
        }
        _ => return Err(Error::msg(format!("unknown command `{command}`"))),
    };
    SUBSCRIPTIONS.lock().unwrap().insert(label.into(), subscription);
    Ok(())
}

#[jvmti_event]
fn commands(event: &ThreadStart) -> Result<()> {
    // JDK 8 starts threads before they can be asked for their names.
    if event.jvmti().phase()? != Phase::LIVE {
        return Ok(());
    }
    let name = event.jvmti().thread_name(event.thread())?;
    name.strip_prefix("do ").map_or(Ok(()), |command| obey(event.jvmti(), command))
}

#[jvmti_event(methods = "Subject.sle*", min = "20ms")]
fn attribute(event: &MethodExited) -> Result<()> {
    let method = event.jvmti().method_name(event.frame()?.method())?;
    println!("attribute: {method} millis={}", event.elapsed().as_millis());
    Ok(())
}

/// Exported handlers of entries: `outer` has one, and `inner` has both.
struct Entries;

#[jvmti_listener]
impl Entries {
    #[jvmti_event(methods = "Subject.*er")]
    fn wide(&self, event: &MethodEntered) -> Result<()> {
        println!("wide: {}", event.jvmti().method_name(event.frame()?.method())?);
        Ok(())
    }

    #[jvmti_event(methods = "Subject.inner")]
    fn narrow(&self, event: &MethodEntered) {
        println!("narrow: {}", event.method());
    }

    #[jvmti_event(methods = "Subject.anObject")]
    fn instance(&self, event: &MethodEntered) -> Result<()> {
        let this = event.this()?.ok_or_else(|| Error::msg("no `this`"))?;
        println!("this: {} in {}", text(event.jvmti(), this)?, event.jvmti().thread_name(event.thread())?);
        Ok(())
    }
}

/// Fails an attach that has woven a method.
#[jvmti_event]
fn failing(event: &VmLive) -> Result<()> {
    obey(event.jvmti(), "log failed Subject.inner")?;
    Err(Error::msg("changed its mind"))
}

#[derive(Default, Listener)]
struct Stubs {
    attribute: Option<attribute>,
    entries: Option<Entries>,
    failing: Option<failing>,
}

impl Agent for Stubs {
    fn load(vm: &mut Load<'_>) -> Result<Self> {
        let mut agent = Self::default();
        for command in vm.options().as_str().split_terminator(';') {
            match command {
                "attribute" => agent.attribute = Some(attribute {}),
                "entries" => agent.entries = Some(Entries),
                "fail" => agent.failing = Some(failing {}),
                _ => obey(vm.jvmti(), command)?,
            }
        }
        Ok(agent)
    }
}

export_agent!(Stubs, commands);
