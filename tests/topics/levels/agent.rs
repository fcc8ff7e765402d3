//! Instrumentation's levels, switched by the commands of `Levels.java`. An attach tries what HotSpot refuses then.
#![forbid(unsafe_code)]

use std::collections::BTreeMap;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use jvmti_agent::instrumentation::{FieldRef, Level, instrumentation};
use jvmti_agent::jni::Env;
use jvmti_agent::prelude::*;
use jvmti_agent::{EventId, Frame, running};

static SECTION: Mutex<String> = Mutex::new(String::new());
static SUBSCRIPTIONS: Mutex<BTreeMap<String, Vec<Subscription>>> = Mutex::new(BTreeMap::new());
/// The entries and the exits since the last `tick`.
static COUNTS: [AtomicU32; 2] = [const { AtomicU32::new(0) }; 2];
static ITEMS: AtomicU32 = AtomicU32::new(0);

fn say(line: String) {
    println!("{}: {line}", SECTION.lock().unwrap());
}

#[derive(Listener)]
struct Levels();

impl Agent for Levels {
    fn load(vm: &mut Load<'_>) -> Result<Self> {
        if vm.options().flag("allocations") {
            instrumentation(vm.jvmti())?.instrument_allocations()?;
        } else if vm.is_attach() {
            try_too_late(vm.jvmti())?;
        } else {
            vm.jvmti().add_capabilities(
                Capabilities::GENERATE_METHOD_ENTRY_EVENTS
                    | Capabilities::GENERATE_METHOD_EXIT_EVENTS
                    | Capabilities::GENERATE_EXCEPTION_EVENTS
                    | Capabilities::ACCESS_LOCAL_VARIABLES
                    | Capabilities::GENERATE_BREAKPOINT_EVENTS
                    | Capabilities::GENERATE_SINGLE_STEP_EVENTS
                    | Capabilities::GENERATE_FIELD_ACCESS_EVENTS
                    | Capabilities::GENERATE_FIELD_MODIFICATION_EVENTS,
            )?;
        }
        Ok(Self())
    }
}

#[jvmti_event]
fn prepared(event: &ClassPrepare) -> Result<()> {
    if event.jvmti().class_name(event.class())? != "Levels" {
        return Ok(());
    }
    event.jvmti().register_natives(event.class(), &[native_method! { static fn command(text: JString) }])
}

export_agent!(Levels, prepared);

fn command<'l>(_: &mut Env<'l>, _: JClass<'l>, text: JString<'l>) -> Result<()> {
    let (jvmti, text) = (running::jvmti()?, text.to_string());
    let engine = instrumentation(&jvmti)?;
    match text.split(' ').collect::<Vec<_>>()[..] {
        ["section", name] => *SECTION.lock().unwrap() = name.to_owned(),
        ["level"] => say(format!("{:?}", engine.level())),
        ["raise"] => engine.request_level("test", Level::Interpreter)?,
        ["lower"] => engine.request_level("test", Level::Nothing)?,
        ["undo"] => engine.undo_all_deoptimization()?,
        ["allocations", "on"] => {
            engine.instrument_allocations()?;
            let count = |event: &SampledObjectAlloc| -> Result<()> {
                if event.jvmti().class_name(event.class())? == "Item" {
                    ITEMS.fetch_add(1, Relaxed);
                }
                Ok(())
            };
            jvmti.subscribe(count)?.keep();
        }
        ["allocations", "off"] => engine.uninstrument_allocations()?,
        ["interval", bytes] => jvmti.set_heap_sampling_interval(bytes.parse()?)?,
        ["counted"] => say(ITEMS.swap(0, Relaxed).to_string()),
        ["tick"] => match COUNTS.each_ref().map(|count| count.swap(0, Relaxed)) {
            [0 | 1, 0 | 1] => {}
            counts => say(format!("doubled {counts:?}")),
        },
        ["off", what] => {
            let subscriptions = SUBSCRIPTIONS.lock().unwrap().remove(what);
            drop(subscriptions);
        }
        [how @ ("on" | "interpret"), what, pattern] => {
            let methods = Methods::matching(pattern)?;
            let subscription =
                subscribe(&jvmti, what, if how == "on" { methods } else { methods.interpreted() })?;
            SUBSCRIPTIONS.lock().unwrap().entry(what.to_owned()).or_default().push(subscription);
        }
        _ => return Err(Error::msg(format_args!("unknown command `{text}`"))),
    }
    Ok(())
}

fn subscribe(jvmti: &Jvmti, what: &str, methods: Methods) -> Result<Subscription> {
    match what {
        "calls" => jvmti.subscribe_methods(methods, Calls),
        "fields" => jvmti.subscribe_methods(methods, Fields),
        "moves" => jvmti.subscribe_methods(methods, |event: &LocationMoved| {
            event.frame().map(|frame| say(format!("{}@{}", event.method().name(), frame.location())))
        }),
        "quiet-moves" | "more-moves" => jvmti.subscribe_methods(methods, |_: &LocationMoved| {}),
        "catches" => jvmti.subscribe_methods(methods, |event: &ExceptionCaught| {
            class(event.jvmti(), Some(event.exception()))
                .map(|name| say(format!("{} caught {name}", event.method())))
        }),
        "throws" => jvmti.subscribe_methods(methods, |event: &ExceptionCaught| {
            let name = |frame: Frame| {
                event
                    .jvmti()
                    .method_name(frame.method())
                    .map(|name| format!("{}@{}", name.name(), frame.location()))
            };
            let thrown = event.throw_frame().map_or(Ok("-".to_owned()), name);
            thrown.map(|thrown| say(format!("{} from {thrown}", event.method().name())))
        }),
        "entries" => {
            jvmti.subscribe_methods(methods, |_: &MethodEntered| _ = COUNTS[0].fetch_add(1, Relaxed))
        }
        "exits" => jvmti.subscribe_methods(methods, |_: &MethodExited| _ = COUNTS[1].fetch_add(1, Relaxed)),
        _ => Err(Error::msg(format_args!("unknown listener `{what}`"))),
    }
}

fn try_too_late(jvmti: &Jvmti) -> Result<()> {
    let (engine, methods, before) =
        (instrumentation(jvmti)?, Methods::matching("Echo.*")?, jvmti.capabilities()?);
    let method =
        jvmti.with_jni(|env| Ok(jvmti.class_methods(&env.find_class(jni_str!("java/lang/Void"))?)?[0]))?;
    for (what, result) in [
        ("calls", subscribe(jvmti, "calls", methods.clone().interpreted()).map(Subscription::keep)),
        ("moves", subscribe(jvmti, "moves", methods.clone()).map(Subscription::keep)),
        ("fields", subscribe(jvmti, "fields", methods.clone()).map(Subscription::keep)),
        ("catches", subscribe(jvmti, "catches", methods).map(Subscription::keep)),
        ("everything", engine.deoptimize_everything()),
        ("forced", engine.force_interpret_only()),
        ("method", engine.deoptimize(method)),
    ] {
        println!("{what}: {}", result.map_or_else(|error| error.to_string(), |()| "granted".to_owned()));
    }
    println!(
        "left: {:?} active={} moves={} deoptimized={} capabilities={}",
        engine.level(),
        engine.is_active(),
        engine.has_listeners(EventId::LOCATION_MOVED),
        engine.is_deoptimized(method),
        jvmti.capabilities()? != before,
    );
    let allocations = engine.instrument_allocations().and_then(|()| engine.uninstrument_allocations());
    println!(
        "allocations: {}",
        allocations.map_or_else(|error| error.to_string(), |()| "granted".to_owned())
    );
    Ok(())
}

fn class(jvmti: &Jvmti, object: Option<&JObject<'_>>) -> Result<String> {
    let name = object.filter(|object| !object.is_null()).map(|object| jvmti.object_class_name(object));
    Ok(name.transpose()?.map_or("-".to_owned(), |name| name.replace("java.lang.", "")))
}

fn value(jvmti: &Jvmti, value: JValue<'_>) -> Result<String> {
    match value {
        JValue::Object(object) => class(jvmti, Some(object)),
        value => Ok(format!("{value:?}")),
    }
}

fn this(jvmti: &Jvmti, this: Option<&JObject<'_>>) -> Result<String> {
    this.map_or(Ok(String::new()), |this| Ok(format!(" on {}", class(jvmti, Some(this))?)))
}

struct Calls;

#[jvmti_listener]
impl Calls {
    #[jvmti_event]
    fn entered(&self, event: &MethodEntered) -> Result<()> {
        this(event.jvmti(), event.this()?).map(|this| say(format!("> {}{this}", event.method())))
    }

    #[jvmti_event]
    fn exited(&self, event: &MethodExited) -> Result<()> {
        let value = value(event.jvmti(), event.return_value())?;
        this(event.jvmti(), event.this()?).map(|this| say(format!("< {}{this} {value}", event.method())))
    }

    #[jvmti_event]
    fn unwound(&self, event: &MethodUnwound) -> Result<()> {
        let exception = class(event.jvmti(), event.exception().map(|exception| &**exception))?;
        this(event.jvmti(), event.this()?).map(|this| say(format!("! {}{this} {exception}", event.method())))
    }
}

struct Fields;

fn field(jvmti: &Jvmti, field: FieldRef<'_>) -> Result<String> {
    Ok(jvmti.field_name(field.class(), field.id())? + &this(jvmti, field.object())?)
}

#[jvmti_listener]
impl Fields {
    #[jvmti_event]
    fn read(&self, event: &FieldRead) -> Result<()> {
        field(event.jvmti(), event.field()).map(|field| say(format!("read {field}")))
    }

    #[jvmti_event]
    fn written(&self, event: &FieldWritten) -> Result<()> {
        field(event.jvmti(), event.field()).map(|field| say(format!("write {field} {:?}", event.new_value())))
    }
}
