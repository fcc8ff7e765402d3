//! Turns a thread's frames into text, so that classes are free to go and the names stay right.

use std::sync::{Arc, Mutex};

use ahash::{HashMap, HashSet};
use jvmti_agent::prelude::*;
use jvmti_agent::{Frame, Options};

use super::format::Format;
use super::model::{Kind, Location, MAX_DEPTH, Stack};
use super::names::stable;
use crate::entry::Parameter;
use crate::lock::lock;

/// At this many frames, or bytes of locations, the cache is emptied.
const CACHED_FRAMES: usize = 50_000;
const CACHED_BYTES: usize = 4 << 20;

/// What tells two stacks apart, besides their methods.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Detail {
    lines: bool,
    threads: bool,
}

impl Detail {
    pub(crate) const LINES: Parameter = Parameter::flag("lines", "Split each method by source line");
    pub(crate) const THREADS: Parameter = Parameter::flag("threads", "Split the profile by thread name");

    /// pprof always gets lines, since its viewers choose whether to show them.
    pub(crate) fn least(format: Format) -> Self {
        Self { lines: format == Format::Pprof, threads: false }
    }

    pub(crate) fn read(options: &Options, format: Format) -> Self {
        Self { lines: options.flag("lines") || Self::least(format).lines, threads: options.flag("threads") }
    }
}

#[derive(Debug)]
pub(crate) struct Symbolizer {
    detail: Detail,
    /// Never held over a call into the JVM.
    cache: Mutex<Cache>,
}

#[derive(Debug, Default)]
struct Cache {
    frames: HashMap<Frame, Arc<Location>>,
    locations: HashSet<Arc<Location>>,
    bytes: usize,
}

impl Symbolizer {
    pub(crate) fn new(detail: Detail) -> Self {
        Self { detail, cache: Mutex::default() }
    }

    /// Names `frames`, which have the innermost first. The stack ends in `class`, if there is one.
    pub(crate) fn stack(
        &self,
        jvmti: &Jvmti,
        thread: &JThread<'_>,
        frames: &[Frame],
        class: Option<&JClass<'_>>,
    ) -> Result<Stack> {
        let class = class.map(|class| jvmti.class_name(class)).transpose()?;
        Ok(self.stack_to(jvmti, thread, frames, class.as_deref()))
    }

    /// As [`stack`](Self::stack), with the name of the class.
    pub(crate) fn stack_to(
        &self,
        jvmti: &Jvmti,
        thread: &JThread<'_>,
        frames: &[Frame],
        class: Option<&str>,
    ) -> Stack {
        let thread =
            self.detail.threads.then(|| thread_location(&jvmti.thread_name(thread).unwrap_or_default()));
        self.between(jvmti, thread, frames, class.map(|name| Location::new(Kind::Class, stable(name))))
    }

    /// A sample without frames shows why it failed, or else its thread.
    pub(crate) fn sampled(&self, event: &StackSampled) -> Stack {
        let failure = event.failure().map(|why| Location::new(Kind::Note, format!("[failed: {why}]")));
        let shows_thread = self.detail.threads || event.frames().is_empty() && failure.is_none();
        let thread = shows_thread.then(|| thread_location(event.thread_name()));
        self.between(event.jvmti(), thread, event.frames(), failure)
    }

    /// For frames of which nothing else is known.
    pub(crate) fn frames(&self, jvmti: &Jvmti, frames: &[Frame]) -> Stack {
        self.between(jvmti, None, frames, frames.is_empty().then(|| Location::new(Kind::Note, "[no frames]")))
    }

    fn between(
        &self,
        jvmti: &Jvmti,
        thread: Option<Location>,
        frames: &[Frame],
        innermost: Option<Location>,
    ) -> Stack {
        let is_too_deep = frames.len() > MAX_DEPTH;
        let mut stack = Stack { locations: Vec::with_capacity(frames.len() + 2), new_bytes: 0, is_too_deep };

        let mut cache = lock(&self.cache);
        for location in thread.into_iter().chain(is_too_deep.then(Location::truncated)) {
            cache.push(&mut stack, location);
        }
        for &frame in frames.iter().take(MAX_DEPTH).rev() {
            let frame = if self.detail.lines { frame } else { Frame::new(frame.method(), 0) };
            if let Some(known) = cache.frames.get(&frame) {
                stack.locations.push(Arc::clone(known));
                continue;
            }
            drop(cache);
            let found = self.locate(jvmti, frame);
            cache = lock(&self.cache);
            // The old code of a redefined method may have no id.
            let Ok(location) = found else {
                cache.push(&mut stack, Location::new(Kind::Note, "[unknown]"));
                continue;
            };
            let location = cache.push(&mut stack, location);
            cache.frames.insert(frame, location);
        }
        if let Some(innermost) = innermost {
            cache.push(&mut stack, innermost);
        }
        stack
    }

    fn locate(&self, jvmti: &Jvmti, frame: Frame) -> Result<Location> {
        let method = jvmti.method_name(frame.method())?;
        let class = stable(method.class());
        let mut location = Location::new(Kind::Method, [&class, ".", method.name()].concat());
        if self.detail.lines {
            let source = jvmti.describe_frame(frame)?;
            let folder = class[..class.rfind('.').map_or(0, |dot| dot + 1)].replace('.', "/");
            // A generated class has no lines, and the name of its file may differ between runs.
            let file = source.line().and(source.file());
            location.file = file.map(|file| folder + file).unwrap_or_default().into();
            location.line = source.line().unwrap_or_default();
        }
        Ok(location)
    }
}

impl Cache {
    /// Equal locations are shared among stacks.
    fn push(&mut self, stack: &mut Stack, location: Location) -> Arc<Location> {
        if self.frames.len() >= CACHED_FRAMES || self.bytes >= CACHED_BYTES {
            *self = Self::default();
        }
        let shared = self.locations.get(&location).cloned().unwrap_or_else(|| {
            self.bytes += location.bytes();
            stack.new_bytes += location.bytes();
            let shared = Arc::new(location);
            self.locations.insert(Arc::clone(&shared));
            shared
        });
        stack.locations.push(Arc::clone(&shared));
        shared
    }
}

/// Most virtual threads have no name, nor has a thread that is being attached.
fn thread_location(name: &str) -> Location {
    Location::new(Kind::Thread, format!("[{}]", if name.is_empty() { "unnamed" } else { name }))
}
