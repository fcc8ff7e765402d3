//! What the two tools share: listening for code, and recording each piece once.

use std::fmt::Debug;
use std::ops::Range;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use jvmti_agent::EventId;
use jvmti_agent::prelude::*;

use super::known::Known;
use super::names;
use crate::lock::lock;
use crate::output::Stream;
use crate::tool::{Moment, Started, Tool, Writer};

/// How often the file is extended. A write costs as much as several events, and a kill loses only the newest code.
const PERIOD: Duration = Duration::from_millis(500);

/// Makes the bytes that a file has for one piece of code, which is never empty.
pub(super) trait Format: Debug + Send + Sync + 'static {
    fn method(&self, event: &CompiledMethodLoad, code: Range<usize>) -> Vec<u8>;
    fn stub(&self, event: &DynamicCodeGenerated, code: Range<usize>, name: &str) -> Vec<u8>;
}

/// The tool, and once the JVM is live its listener too.
#[derive(Debug)]
pub(super) struct Recorder {
    format: Box<dyn Format>,
    stream: Stream,
    /// Never held over a call into the JVM.
    known: Mutex<Known>,
}

impl Tool for Recorder {
    fn go_live(self: Arc<Self>, jvmti: &Jvmti) -> Result<Option<Subscription>> {
        jvmti.subscribe(self).map(Some)
    }

    fn begin(&self) {
        self.stream.begin(PERIOD);
    }

    /// Adds the code that came before the tool, whose event is still on its way, or whose record was dropped.
    fn catch_up(&self, jvmti: &Jvmti) -> Result<()> {
        jvmti.generate_events(EventId::DYNAMIC_CODE_GENERATED)?;
        jvmti.generate_events(EventId::COMPILED_METHOD_LOAD)
    }

    fn collect(self: Arc<Self>, _: &Jvmti, moment: Moment) -> Result<Writer> {
        Ok(Box::new(move || self.stream.settle(moment)))
    }
}

#[jvmti_listener]
impl Recorder {
    pub(super) fn start(jvmti: &Jvmti, format: impl Format, stream: Stream) -> Result<Started> {
        // Now, so that a JVM that lacks it refuses the load.
        jvmti.add_capabilities(Capabilities::GENERATE_COMPILED_METHOD_LOAD_EVENTS)?;
        let tool = Arc::new(Self { format: Box::new(format), stream, known: Mutex::default() });
        Ok(Started { tool, subscriptions: Vec::new() })
    }

    #[jvmti_event]
    fn compiled(&self, event: &CompiledMethodLoad) {
        let Self { format, stream, known } = self;
        let code = event.code_address()..event.code_address().saturating_add(event.code_size());
        let is_new = !code.is_empty() && lock(known).add_method(&code, event.method());
        if is_new && !stream.push(&format.method(event, code.clone())) {
            lock(known).remove_method(code.start, event.method());
        }
    }

    #[jvmti_event]
    fn discarded(&self, event: &CompiledMethodUnload) {
        lock(&self.known).remove_method(event.code_address(), event.method());
    }

    #[jvmti_event]
    fn generated(&self, event: &DynamicCodeGenerated) {
        let Self { format, stream, known } = self;
        let code = event.code_address()..event.code_address().saturating_add(event.code_size());
        let name = names::stub(&event.name().to_string());
        let is_new = !code.is_empty() && lock(known).add_stub(&code, &name);
        if is_new && !stream.push(&format.stub(event, code.clone(), &name)) {
            lock(known).remove_stub(&code);
        }
    }
}
