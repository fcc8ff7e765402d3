//! Method ids that outlive their classes.

use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use jvmti_agent::prelude::*;
use jvmti_agent::{ErrorCode, WeakRef};

use crate::counts::count;

struct Plugin {
    class: WeakRef<JClass<'static>>,
    methods: Vec<MethodId>,
}

const CAPACITY: usize = 32;

static PLUGINS: Mutex<Vec<Plugin>> = Mutex::new(Vec::new());

static HAS_UNLOADED: AtomicBool = AtomicBool::new(false);

#[jvmti_event]
pub(crate) fn unloaded(_: &ClassUnload) {
    count("class_unloads");
    HAS_UNLOADED.store(true, Relaxed);
}

pub(crate) fn remember(jvmti: &Jvmti, class: &JClass<'_>) -> Result<()> {
    let plugin = Plugin { class: jvmti.weak_ref(class)?, methods: jvmti.class_methods(class)? };
    for &method in &plugin.methods {
        assert_eq!(jvmti.method_name(method)?.class(), "TracedPlugin");
    }
    keep(plugin)
}

fn keep(plugin: Plugin) -> Result<()> {
    let mut plugins = PLUGINS.lock()?;
    if plugins.len() < CAPACITY {
        plugins.push(plugin);
    }
    Ok(())
}

/// Asks about the plug-ins that are gone, and forgets them.
pub(crate) fn check(jvmti: &Jvmti) -> Result<()> {
    // On JDK 8, to ask while G1 is marking keeps the class for that cycle. To ask all the time keeps it for good.
    if !HAS_UNLOADED.swap(false, Relaxed) {
        return Ok(());
    }
    let plugins = std::mem::take(&mut *PLUGINS.lock()?);
    for plugin in plugins {
        if !plugin.class.is_collected()? {
            keep(plugin)?;
            continue;
        }
        for &method in &plugin.methods {
            if let Some(name) = unless_stale(jvmti.method_name(method))? {
                assert_eq!(name.class(), "TracedPlugin");
                count("unloaded_names");
            }
            unless_stale(jvmti.line_number(method, 0))?;
        }
    }
    Ok(())
}

fn unless_stale<T>(result: Result<T>) -> Result<Option<T>> {
    match result {
        Err(error) if error.code() == Some(ErrorCode::INVALID_METHODID) => Ok(None),
        result => result.map(Some),
    }
}
