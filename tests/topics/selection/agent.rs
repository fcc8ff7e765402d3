//! Selects methods on command. The commands are its options, between semicolons, and the name of each thread that
//! starts with `do `. After `as WORD`, it obeys that word instead, so a copy can play another agent.
#![forbid(unsafe_code)]

use std::collections::BTreeMap;
use std::sync::{Mutex, OnceLock};
use std::time::Duration;

use jvmti_agent::Phase;
use jvmti_agent::prelude::*;

static SUBSCRIPTIONS: Mutex<BTreeMap<String, Subscription>> = Mutex::new(BTreeMap::new());
static WORD: OnceLock<String> = OnceLock::new();

fn with_class(
    jvmti: &Jvmti,
    name: &str,
    f: impl Fn(&mut jni::Env<'_>, &JClass<'_>) -> Result<()>,
) -> Result<()> {
    jvmti.with_jni(|env| {
        for class in jvmti.loaded_classes(env)? {
            if jvmti.class_name(&class)? == name {
                f(env, &class)?;
            }
        }
        Ok(())
    })
}

fn find(jvmti: &Jvmti, class: &JClass<'_>, name: &str) -> Result<MethodId> {
    let is_it = |id: &MethodId| jvmti.method_name(*id).is_ok_and(|method| method.name() == name);
    jvmti.class_methods(class)?.into_iter().find(is_it).ok_or_else(|| Error::msg("no such method"))
}

/// Whether a method calls another class's static one, which in these programs only woven code does.
fn is_woven(jvmti: &Jvmti, class: &JClass<'_>) -> Result<bool> {
    const INVOKESTATIC: u8 = 0xb8;
    let mut code = jvmti.class_methods(class)?.into_iter().filter_map(|method| jvmti.bytecodes(method).ok());
    Ok(code.any(|code| code.contains(&INVOKESTATIC)))
}

fn subscribe(jvmti: &Jvmti, verb: &str, label: String, pattern: &str) -> Result<Subscription> {
    let mut methods = Methods::matching(pattern)?;
    if verb.contains("-outermost") {
        methods = methods.outermost();
    }
    if verb.contains("-slow") {
        methods = methods.min_duration(Duration::from_millis(20));
    }
    if verb.contains("-interpreted") {
        methods = methods.interpreted();
    }
    let say = move |method: &jvmti_agent::MethodName| println!("{label}: {method}{}", method.descriptor());
    match verb.split('-').next() {
        Some("entries") => jvmti.subscribe_methods(methods, move |event: &MethodEntered| say(event.method())),
        Some("exits") => jvmti.subscribe_methods(methods, move |event: &MethodExited| say(event.method())),
        Some("unwinds") => jvmti.subscribe_methods(methods, move |event: &MethodUnwound| say(event.method())),
        Some("depths") => jvmti.subscribe_methods(methods, move |event: &MethodExited| {
            event.depth().map(|depth| println!("depth: {depth}:{}", event.method().name()))
        }),
        Some("moves") => jvmti.subscribe_methods(methods, move |event: &LocationMoved| say(event.method())),
        _ => Err(Error::msg(format!("unknown command `{verb}`"))),
    }
}

fn obey(jvmti: &Jvmti, command: &str) -> Result<()> {
    match command.splitn(3, ' ').collect::<Vec<_>>()[..] {
        ["as", word] => _ = WORD.set(word.to_owned()),
        ["drop", label] => {
            let subscription = SUBSCRIPTIONS.lock().unwrap().remove(label);
            drop(subscription);
        }
        ["list", label] => {
            let all = SUBSCRIPTIONS.lock().unwrap();
            all[label]
                .selected_methods()?
                .iter()
                .for_each(|method| println!("selected: {method}{}", method.descriptor()));
            all[label].left_alone().iter().for_each(|one| println!("left alone: {one}"));
        }
        ["state", name] => with_class(jvmti, name, |env, class| {
            let count = env.get_field(class, jni_str!("classRedefinedCount"), jni_sig!("I"))?.i()?;
            let code = if is_woven(jvmti, class)? { "woven" } else { "plain" };
            println!("state: {name} {code} {count}");
            Ok(())
        })?,
        ["pool", name] => with_class(jvmti, name, |_, class| {
            println!("pool: {}", jvmti.constant_pool(class)?.map_or(0, |pool| pool.count()));
            Ok(())
        })?,
        ["detach"] => jvmti.detach(),
        ["length", name, method] => with_class(jvmti, name, |_, class| {
            println!("length: {}", jvmti.bytecodes(find(jvmti, class, method)?)?.len());
            Ok(())
        })?,
        ["debug"] => {
            let hit = |event: &Breakpoint| {
                event.jvmti().method_name(event.method()).map(|name| println!("hit: {name}"))
            };
            jvmti.subscribe(hit)?.keep();
        }
        [verb @ ("break" | "clear"), name, place] => with_class(jvmti, name, |_, class| {
            let change = if verb == "break" { Jvmti::set_breakpoint } else { Jvmti::clear_breakpoint };
            let (method, location) = place.split_once(' ').unwrap_or((place, "0"));
            change(jvmti, find(jvmti, class, method)?, location.parse()?)
        })?,
        [verb, label, pattern] => {
            let subscription = subscribe(jvmti, verb, label.to_owned(), pattern)?;
            SUBSCRIPTIONS.lock().unwrap().insert(label.to_owned(), subscription);
        }
        _ => return Err(Error::msg(format!("unknown command `{command}`"))),
    }
    Ok(())
}

#[jvmti_event]
fn commands(event: &ThreadStart) -> Result<()> {
    // JDK 8 starts threads before they can be asked for their names.
    if event.jvmti().phase()? != Phase::LIVE {
        return Ok(());
    }
    match event.jvmti().thread_name(event.thread())?.split_once(' ') {
        Some((word, command)) if word == WORD.get().map_or("do", String::as_str) => {
            obey(event.jvmti(), command)
        }
        _ => Ok(()),
    }
}

#[jvmti_event]
fn detached(event: &Detach) -> Result<()> {
    obey(event.jvmti(), "state Price")?;
    println!("detached");
    Ok(())
}

#[derive(Listener)]
struct Commands {
    commands: commands,
    detached: detached,
}

impl Agent for Commands {
    fn load(vm: &mut Load<'_>) -> Result<Self> {
        vm.options().as_str().split_terminator(';').try_for_each(|command| obey(vm.jvmti(), command))?;
        Ok(Self { commands: commands {}, detached: detached {} })
    }
}

export_agent!(Commands);
