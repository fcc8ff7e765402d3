//! Listeners in every arrangement. Each option adds one of the optional fields of `Cases`.
#![forbid(unsafe_code)]

use jvmti_agent::prelude::*;
use jvmti_agent::{Event, Phase};
use jvmti_test_library::{Binder, from_library, register};

#[jvmti_event]
fn first(_: &VmInit) {
    println!("ran first");
}

#[jvmti_event]
fn last(event: &VmInit) -> Result<()> {
    println!("ran last");
    println!("capabilities {:?}", event.jvmti().capabilities()?);
    Ok(())
}

struct Methods(&'static str);

// The names are out of alphabetical order, and a handler of another event lies between them.
#[jvmti_listener]
impl Methods {
    #[jvmti_event]
    fn upper(&self, _: &VmInit) {
        println!("ran {} upper", self.0);
    }

    #[jvmti_event]
    fn ended(&self, _: &VmDeath) {
        println!("ended {}", self.0);
    }

    #[jvmti_event]
    fn lower(&self, _: &VmInit) {
        println!("ran {} lower", self.0);
    }
}

/// Replaces a word in the class `Listened` by one of the same length.
struct Rewriter {
    from: &'static [u8; 6],
    to: &'static [u8; 6],
    fails: bool,
}

#[jvmti_listener]
impl Rewriter {
    #[jvmti_event]
    fn loading(&self, event: &ClassFileLoadHook) -> Result<()> {
        if event.name() != Some(jni_str!("Listened")) {
            return Ok(());
        }
        let mut bytes = event.class_data().to_vec();
        let found = bytes.windows(self.from.len()).position(|word| word == self.from);
        let start = found.ok_or_else(|| Error::msg("the word is missing"))?;
        bytes[start..][..self.to.len()].copy_from_slice(self.to);
        event.set_class_data(bytes)?;
        if self.fails { Err(Error::msg("changed its mind")) } else { Ok(()) }
    }
}

#[derive(Listener)]
struct Chains(Rewriter, Binder<1>, Rewriter, Binder<2>, Rewriter, Binder<-1>, register);

/// Switches `MethodEntry` as the name of each new thread says.
struct Switch;

#[jvmti_listener]
impl Switch {
    #[jvmti_event]
    fn started(&self, event: &ThreadStart) -> Result<()> {
        let jvmti = event.jvmti();
        // JDK 8 starts threads before it can name them.
        if jvmti.phase()? != Phase::LIVE {
            return Ok(());
        }
        match jvmti.thread_name(event.thread())?.as_str() {
            "enable" => jvmti.enable_event(MethodEntry::ID, None),
            "disable" => jvmti.disable_event(MethodEntry::ID, None),
            "alone" => jvmti.enable_event(MethodEntry::ID, Some(event.thread())),
            _ => Ok(()),
        }
    }

    #[jvmti_event(manual)]
    fn entered(&self, event: &MethodEntry) -> Result<()> {
        if event.jvmti().method_name(event.method())?.to_string() == "Listened.mark" {
            println!("marked {}", event.jvmti().thread_name(event.thread())?);
        }
        Ok(())
    }
}

#[jvmti_event]
fn entries(event: &MethodEntry) -> Result<()> {
    if event.jvmti().method_name(event.method())?.to_string() == "Listened.mark" {
        println!("entry {}", event.jvmti().thread_name(event.thread())?);
    }
    Ok(())
}

#[jvmti_event]
fn collections(_: &GarbageCollectionStart) {}

#[jvmti_event]
fn breakpoints(_: &Breakpoint) {}

#[derive(Listener)]
struct Cases {
    plain: Methods,
    middle: Option<Methods>,
    boxed: Box<Methods>,
    chains: Option<Chains>,
    entries: Option<entries>,
    switch: Option<Switch>,
    collections: Option<collections>,
    breakpoints: Option<breakpoints>,
}

impl Agent for Cases {
    fn load(vm: &mut Load<'_>) -> Result<Self> {
        let has = |option| vm.options().get(option).is_some();
        assert!(!has("panic"), "told to panic");
        if let Some(number) = vm.options().get("number") {
            number.parse::<u32>().map_err(|error| Error::from(error).context("option `number`"))?;
        }
        let rewriter = |from, to, fails| Rewriter { from, to, fails };
        Ok(Self {
            plain: Methods("plain"),
            middle: has("middle").then_some(Methods("middle")),
            boxed: Box::new(Methods("boxed")),
            chains: has("chains").then_some(Chains(
                rewriter(b"word-0", b"word-1", false),
                Binder,
                rewriter(b"word-1", b"word-2", false),
                Binder,
                rewriter(b"word-2", b"word-3", true),
                Binder,
                register::default(),
            )),
            entries: has("entries").then(entries::default),
            switch: has("switch").then_some(Switch),
            collections: has("collections").then(collections::default),
            breakpoints: has("breakpoints").then(breakpoints::default),
        })
    }
}

export_agent!(first, Cases, from_library, last);
