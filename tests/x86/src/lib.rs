//! Says at exit how well the stack was aligned in each way that the JVM has of calling an agent.
#![forbid(unsafe_code)]

use std::collections::{BTreeMap, BTreeSet};
use std::hint::black_box;
use std::ptr;
use std::sync::Mutex;

use jvmti_agent::jni::Env;
use jvmti_agent::prelude::*;
use jvmti_agent::{HeapItem, HeapQuery, ReferenceKind, Walk, running};

/// By how many bytes the stack was off, in each place.
static OFFSETS: Mutex<BTreeMap<&str, BTreeSet<usize>>> = Mutex::new(BTreeMap::new());

/// The compiler counts on this alignment, so it does nothing to get it.
#[repr(align(16))]
struct Aligned(#[expect(dead_code, reason = "it takes room")] u8);

#[inline(never)]
fn note(place: &'static str) {
    let local = Aligned(0);
    let address = black_box(ptr::from_ref(&local)).addr();
    OFFSETS.lock().unwrap().entry(place).or_default().insert(address % align_of::<Aligned>());
}

fn walked(place: &'static str) -> Walk {
    note(place);
    Walk::Continue
}

fn walk(jvmti: &Jvmti) -> Result<()> {
    let query = HeapQuery::new().fields().arrays().strings();
    let visit = |item: HeapItem<'_>| {
        walked(match item {
            HeapItem::Object(..) => "walk: object",
            HeapItem::Field { .. } => "walk: field",
            HeapItem::Array { .. } => "walk: array",
            HeapItem::String { .. } => "walk: string",
            _ => "walk: reference",
        })
    };
    jvmti.iterate_through_heap(query, visit)?;
    jvmti.follow_references(None, query, visit)?;
    jvmti.iterate_over_heap(None, |_| walked("old walk: object"))?;
    jvmti.iterate_over_reachable_objects(|kind, holder, _| {
        walked(match (kind, holder) {
            (_, Some(_)) => "old walk: reference",
            (ReferenceKind::StackLocal(_) | ReferenceKind::JniLocal(_), None) => "old walk: stack root",
            _ => "old walk: root",
        })
    })
}

fn bound<'l>(_: &mut Env<'l>, _: JClass<'l>) -> Result<()> {
    note("native method");
    Ok(())
}

fn finish<'l>(env: &mut Env<'l>, _: JClass<'l>) -> Result<()> {
    let jvmti = running::jvmti()?;
    walk(&jvmti)?;
    let thread = jvmti.spawn_thread("aligned", |_| {
        note("agent thread");
        Ok(())
    })?;
    env.call_method(&*thread, jni_str!("join"), jni_sig!(() -> void), &[])?;
    Ok(())
}

struct Alignment;

impl Agent for Alignment {
    fn load(vm: &mut Load<'_>) -> Result<Self> {
        note("load");
        println!("bits={}", usize::BITS);
        vm.jvmti().add_capabilities(Capabilities::TAG_OBJECTS)?;
        vm.jvmti().subscribe(|_: &SampledObjectAlloc| note("subscription"))?.keep();
        Ok(Self)
    }
}

#[jvmti_listener]
impl Alignment {
    #[jvmti_event]
    fn prepared(&self, event: &ClassPrepare) -> Result<()> {
        note("ClassPrepare");
        if event.jvmti().class_name(event.class())? != "Aligned" {
            return Ok(());
        }
        let natives = [native_method! { static fn bound() }, native_method! { static fn finish() }];
        event.jvmti().register_natives(event.class(), &natives)
    }

    #[jvmti_event]
    fn raised(&self, _: &Exception) {
        note("Exception");
    }

    #[jvmti_event]
    fn compiled(&self, _: &CompiledMethodLoad) {
        note("CompiledMethodLoad");
    }

    #[jvmti_event]
    fn collected(&self, _: &GarbageCollectionFinish) {
        note("GarbageCollectionFinish");
    }

    #[jvmti_event(methods = "Aligned.watched")]
    fn entered(&self, _: &MethodEntered) {
        note("woven entry");
    }

    #[jvmti_event(methods = "Aligned.watched")]
    fn exited(&self, _: &MethodExited) {
        note("woven exit");
    }

    #[jvmti_event]
    fn unloaded(&self, _: &AgentUnload) {
        note("unload");
        for (place, offsets) in &*OFFSETS.lock().unwrap() {
            println!("off by {offsets:?} in {place}");
        }
    }
}

export_agent!(Alignment);
