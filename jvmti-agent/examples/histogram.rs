//! Prints the classes whose live objects take the most memory, each time it is attached.
//!
//! ```sh
//! jcmd PID JVMTI.agent_load /path/to/libhistogram.so '"top=10"'
//! ```
#![forbid(unsafe_code)]
use std::cmp::Reverse;

use jvmti_agent::prelude::*;
use jvmti_agent::{HeapItem, HeapQuery, Walk};

struct Histogram {
    top: usize,
}

impl Agent for Histogram {
    fn load(vm: &mut Load<'_>) -> Result<Self> {
        vm.jvmti().add_capabilities(Capabilities::TAG_OBJECTS)?;
        Ok(Self { top: vm.options().value("top")?.unwrap_or(20) })
    }
}

#[jvmti_listener]
impl Histogram {
    #[jvmti_event]
    fn first(&self, event: &VmLive) -> Result<()> {
        event.with_jni(|env| print(event.jvmti(), env, self.top))
    }

    #[jvmti_event]
    fn again(&self, event: &Reattach) -> Result<()> {
        let top = event.options().value("top")?.unwrap_or(self.top);
        event.with_jni(|env| print(event.jvmti(), env, top))
    }
}

fn print(jvmti: &Jvmti, env: &mut jni::Env<'_>, top: usize) -> Result<()> {
    jvmti.force_garbage_collection()?;
    // A walk knows a class only by its tag, so the tag is the class's row. Row 0 is for the untagged.
    let mut rows = vec![(0, 0, "(classes loaded meanwhile)".to_owned())];
    for class in jvmti.loaded_classes(env)? {
        jvmti.set_tag(&class, rows.len() as i64)?;
        rows.push((0, 0, jvmti.class_name(&class)?));
    }
    jvmti.iterate_through_heap(HeapQuery::new(), |item| {
        if let HeapItem::Object(object) = item {
            let (bytes, objects, _) = &mut rows[object.class_tag() as usize];
            *bytes += object.size();
            *objects += 1;
        }
        Walk::Continue
    })?;
    rows.sort_by_key(|&(bytes, ..)| Reverse(bytes));
    println!("{:>14} {:>11}  class", "bytes", "objects");
    for (bytes, objects, class) in rows.iter().take(top).filter(|(bytes, ..)| *bytes > 0) {
        println!("{bytes:>14} {objects:>11}  {class}");
    }
    Ok(())
}

export_agent!(Histogram);
