//! What the two tools share: listening for code, and recording each piece once.

use std::fmt::Debug;
use std::ops::Range;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use jvmti_agent::EventId;
use jvmti_agent::prelude::*;

use super::known::Known;
use super::names;
use crate::output::Stream;
use crate::tool::Command;

/// How often the file is extended. A write costs as much as several events, and a kill loses only the newest code.
const PERIOD: Duration = Duration::from_millis(500);

/// Makes the bytes that a file has for one piece of code, which is never empty.
pub(super) trait Format: Debug + Send + Sync + 'static {
    fn method(&self, event: &CompiledMethodLoad, code: Range<usize>) -> Vec<u8>;
    fn stub(&self, event: &DynamicCodeGenerated, code: Range<usize>, name: &str) -> Vec<u8>;
}

#[derive(Debug)]
pub(super) struct Recorder {
    shared: Arc<Shared>,
    /// There is none before `start` and after a stop.
    subscription: Mutex<Option<Subscription>>,
}

#[derive(Debug)]
struct Shared {
    format: Box<dyn Format>,
    stream: Stream,
    known: Mutex<Known>,
}

#[jvmti_listener]
impl Recorder {
    pub(super) fn new(jvmti: &Jvmti, format: impl Format, stream: Stream) -> Result<Self> {
        // Now, so that a JVM that lacks it refuses the load.
        jvmti.add_capabilities(Capabilities::GENERATE_COMPILED_METHOD_LOAD_EVENTS)?;
        let shared = Arc::new(Shared { format: Box::new(format), stream, known: Mutex::default() });
        Ok(Self { shared, subscription: Mutex::default() })
    }

    #[jvmti_event]
    fn start(&self, event: &VmLive) -> Result<()> {
        self.shared.stream.begin(PERIOD)?;
        let subscription = event.jvmti().subscribe(Handlers(Arc::clone(&self.shared)))?;
        *lock(&self.subscription) = Some(subscription);
        replay(event.jvmti())
    }

    #[jvmti_event]
    fn obey(&self, event: &Reattach) -> Result<()> {
        let Some(command) = Command::from_options(event.options()) else { return Ok(()) };
        if lock(&self.subscription).is_none() {
            return Ok(());
        }
        // This adds the code whose event is still on its way, or whose record was dropped.
        let replayed = replay(event.jvmti());
        match command {
            Command::Dump => self.shared.stream.flush(),
            Command::Stop => self.stop(),
        }
        replayed
    }

    #[jvmti_event]
    fn died(&self, _: &VmDeath) {
        self.stop();
    }

    fn stop(&self) {
        let subscription = lock(&self.subscription).take();
        drop(subscription);
        self.shared.stream.close();
        *lock(&self.shared.known) = Known::default();
    }
}

fn replay(jvmti: &Jvmti) -> Result<()> {
    jvmti.generate_events(EventId::DYNAMIC_CODE_GENERATED)?;
    jvmti.generate_events(EventId::COMPILED_METHOD_LOAD)
}

/// No lock here is held over a call into the JVM.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

struct Handlers(Arc<Shared>);

#[jvmti_listener]
impl Handlers {
    #[jvmti_event]
    fn compiled(&self, event: &CompiledMethodLoad) {
        let Shared { format, stream, known } = &*self.0;
        let code = event.code_address()..event.code_address().saturating_add(event.code_size());
        let is_new = !code.is_empty() && lock(known).add_method(&code, event.method());
        if is_new && !stream.push(&format.method(event, code.clone())) {
            lock(known).remove_method(code.start, event.method());
        }
    }

    #[jvmti_event]
    fn discarded(&self, event: &CompiledMethodUnload) {
        lock(&self.0.known).remove_method(event.code_address(), event.method());
    }

    #[jvmti_event]
    fn generated(&self, event: &DynamicCodeGenerated) {
        let Shared { format, stream, known } = &*self.0;
        let code = event.code_address()..event.code_address().saturating_add(event.code_size());
        let name = names::stub(&event.name().to_string());
        let is_new = !code.is_empty() && lock(known).add_stub(&code, &name);
        if is_new && !stream.push(&format.stub(event, code.clone(), &name)) {
            lock(known).remove_stub(&code);
        }
    }
}
