//! Follows the ends of calls. The options are a listener, a pattern, and a minimum in milliseconds, between spaces.
#![forbid(unsafe_code)]

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use jvmti_agent::Frame;
use jvmti_agent::prelude::*;

fn line(jvmti: &Jvmti, frame: Frame) -> Result<String> {
    Ok(jvmti
        .line_number(frame.method(), frame.location())?
        .map_or("none".to_owned(), |line| line.to_string()))
}

/// A stack trace begins at the event's frame, and the probe's frames take none of its depth.
fn check_stack(jvmti: &Jvmti, thread: &JThread<'_>, frame: Frame) -> Result<()> {
    let top = [jvmti.describe_frame(frame)?];
    assert_eq!(jvmti.stack_trace(thread, 1)?.frames(), top);
    assert_eq!(jvmti.describe_frames(&jvmti.frames(thread, 3)?)?.frames()[..1], top);
    Ok(())
}

/// Prints each end, with its line.
struct Ends;

#[jvmti_listener]
impl Ends {
    #[jvmti_event]
    fn exited(&self, event: &MethodExited) -> Result<()> {
        check_stack(event.jvmti(), event.thread(), event.frame()?)?;
        println!("end: < {} {}", event.method(), line(event.jvmti(), event.frame()?)?);
        Ok(())
    }

    #[jvmti_event]
    fn unwound(&self, event: &MethodUnwound) -> Result<()> {
        let (jvmti, frame) = (event.jvmti(), event.frame()?);
        check_stack(jvmti, event.thread(), frame)?;
        println!("end: ! {} {}", event.method(), line(jvmti, frame)?);
        Ok(())
    }
}

static EVENTS: AtomicU64 = AtomicU64::new(0);

static LOCALS: AtomicU64 = AtomicU64::new(0);

/// Only counts.
struct Quiet;

#[jvmti_listener]
impl Quiet {
    #[jvmti_event]
    fn exited(&self, _: &MethodExited) {
        EVENTS.fetch_add(1, Relaxed);
    }

    #[jvmti_event]
    fn unwound(&self, _: &MethodUnwound) {
        EVENTS.fetch_add(1, Relaxed);
    }
}

#[jvmti_event]
fn report(_: &VmDeath) {
    eprintln!("events={EVENTS:?} locals={LOCALS:?}");
}

fn print_unwind(event: &MethodUnwound) {
    let is_on_time = event.exception().is_some() && event.frame().is_ok();
    println!("unwound: {}{} {is_on_time}", event.method(), event.method().descriptor());
}

/// Its attribute cannot see that it reads `this`.
#[jvmti_event]
fn indirect(event: &MethodExited) {
    print_this(event);
}

#[jvmti_event]
fn direct(event: &MethodExited) -> Result<()> {
    event.this().map(|_| print_this(event))
}

fn print_this(event: &MethodExited) {
    let class =
        |this: Option<&JObject<'_>>| this.map(|this| event.jvmti().object_class_name(this)).transpose();
    match event.this().and_then(class) {
        Ok(class) => println!("this: {class:?}"),
        Err(error) => println!("this: {error}"),
    }
}

#[derive(Listener)]
struct WovenCode();

impl Agent for WovenCode {
    fn load(vm: &mut Load<'_>) -> Result<Self> {
        let (jvmti, options) = (vm.jvmti(), vm.options().as_str());
        let [listener, pattern, millis] = options.split(' ').collect::<Vec<_>>()[..] else {
            return Err(Error::msg("three options are needed"));
        };
        let methods = Methods::matching(pattern)?.min_duration(Duration::from_millis(millis.parse()?));
        jvmti.add_capabilities(Capabilities::GET_LINE_NUMBERS)?;
        let subscription = match listener {
            "ends" => jvmti.subscribe_methods(methods, Ends),
            "interpreted" => jvmti.subscribe_methods(methods.interpreted(), Ends),
            "unwinds" => jvmti.subscribe_methods(methods, print_unwind),
            "outermost" => jvmti.subscribe_methods(methods.outermost(), print_unwind),
            "quiet" => jvmti.subscribe_methods(methods, Quiet),
            "arguments" => jvmti.subscribe_methods(methods.with_arguments(), Quiet),
            "everything" => {
                jvmti.subscribe_methods(methods.clone().with_this(), Quiet)?.keep();
                jvmti.subscribe_methods(methods, |_: &MethodEntered| {})
            }
            "hooks" => {
                let all = methods.with_this().with_arguments().with_locals().with_changes().with_carry();
                jvmti.subscribe_methods(all.clone(), Quiet)?.keep();
                jvmti
                    .subscribe_methods(all.clone(), |event: &MethodEntered| {
                        event.carry(event.arguments()?.count())
                    })?
                    .keep();
                jvmti.subscribe_methods(all, |event: &LineReached| {
                    event.locals().map(|all| _ = LOCALS.fetch_add(all.count() as u64, Relaxed))
                })
            }
            "this" => {
                jvmti.subscribe_methods(methods.clone().with_this(), print_this)?.keep();
                jvmti.subscribe_methods(methods.clone(), print_this)?.keep();
                jvmti.subscribe_methods(methods.clone(), direct {})?.keep();
                jvmti.subscribe_methods(methods, indirect {})
            }
            _ => Err(Error::msg("unknown listener")),
        };
        subscription?.keep();
        Ok(Self())
    }
}

export_agent!(WovenCode, report);
