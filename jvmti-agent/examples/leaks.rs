//! Prints what keeps the instances of a class alive, each time it is attached.
//!
//! ```sh
//! jcmd PID JVMTI.agent_load /path/to/libleaks.so '"class=com.acme.Session"'
//! ```
#![forbid(unsafe_code)]
use jvmti_agent::prelude::*;
use jvmti_agent::{HeapItem, HeapQuery, Walk};

const SAMPLED: i64 = 1;
const COUNTED: i64 = 2;

struct Leaks {
    class: String,
}

impl Agent for Leaks {
    fn load(vm: &mut Load<'_>) -> Result<Self> {
        vm.jvmti().add_capabilities(Capabilities::TAG_OBJECTS)?;
        Ok(Self {
            class: vm.options().value("class")?.context("name a class, as in `class=com.acme.Session`")?,
        })
    }
}

#[jvmti_listener]
impl Leaks {
    #[jvmti_event]
    fn first(&self, event: &VmLive) -> Result<()> {
        event.with_jni(|env| explain(event.jvmti(), env, &self.class))
    }

    #[jvmti_event]
    fn again(&self, event: &Reattach) -> Result<()> {
        let class: Option<String> = event.options().value("class")?;
        event.with_jni(|env| explain(event.jvmti(), env, class.as_ref().unwrap_or(&self.class)))
    }
}

fn explain(jvmti: &Jvmti, env: &mut jni::Env<'_>, name: &str) -> Result<()> {
    jvmti.force_garbage_collection()?;
    let mut count = 0_u64;
    for class in jvmti.loaded_classes(env)? {
        if jvmti.class_name(&class)? == name {
            jvmti.follow_references(None, HeapQuery::new().class(&class).tagged(false), |item| {
                if let HeapItem::Reference { object, .. } = item {
                    count += 1;
                    // The sample is the first, the tenth, the hundredth and so on.
                    object.set_tag(if count == 10_u64.pow(count.ilog10()) { SAMPLED } else { COUNTED });
                }
                Walk::Continue
            })?;
        }
    }
    println!("instances of {name}: {count}");
    let sample = jvmti.objects_with_tags(env, &[SAMPLED])?;
    jvmti.follow_references(None, HeapQuery::new().tagged(true), |item| {
        if let HeapItem::Reference { object, .. } = item {
            object.set_tag(0);
        }
        Walk::Continue
    })?;
    for path in jvmti.root_paths(&Vec::from_iter(sample.iter().map(|(object, _)| object)))? {
        println!("{}", path.map_or("(no strong reference)\n".to_owned(), |path| path.to_string()));
    }
    Ok(())
}

export_agent!(Leaks);
