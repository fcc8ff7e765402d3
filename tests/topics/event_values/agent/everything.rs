//! Every event from the earliest phase on, with every argument read.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use jvmti_agent::prelude::*;
use jvmti_agent::{Event, EventInfo, Phase};

/// Enough of each event to cover the start-up. Formatting millions of steps would take minutes.
const READ_LIMIT: u64 = 2000;

/// Takes the capabilities that make events arrive sooner, as far as the JVM has them.
fn start_early(vm: &Load<'_>) -> Result<()> {
    vm.jvmti().add_capabilities(Capabilities::GENERATE_ALL_CLASS_HOOK_EVENTS)?;
    if vm.jvmti().version().jdk() > 8 {
        vm.jvmti().add_capabilities(Capabilities::GENERATE_EARLY_CLASS_HOOK_EVENTS)?;
        if let Err(error) = vm.jvmti().add_capabilities(Capabilities::GENERATE_EARLY_VMSTART) {
            println!("no early start: {error}");
        }
    }
    Ok(())
}

#[derive(Listener)]
pub(crate) struct Everything(Reader, Nulls);

impl Agent for Everything {
    fn load(vm: &mut Load<'_>) -> Result<Self> {
        start_early(vm)?;
        Ok(Self(Reader, Nulls::default()))
    }
}

struct Reader;

macro_rules! read {
    ($($event:ident)*) => {
        const _: () = assert!([$($event::ID),*].len() == EventInfo::ALL.len());

        #[jvmti_listener]
        #[expect(non_snake_case, reason = "each handler is named after its event")]
        impl Reader {$(
            #[jvmti_event(optional)]
            fn $event(&self, event: &$event) {
                static COUNT: AtomicU64 = AtomicU64::new(0);
                let count = COUNT.fetch_add(1, Relaxed);
                if count < READ_LIMIT {
                    let text = format!("{event:?}");
                    if count == 0 {
                        println!("first {text}");
                    }
                }
            }
        )*}
    };
}

read! {
    VirtualThreadUnmount VirtualThreadMount ClassUnload
    VmInit VmDeath ThreadStart ThreadEnd ClassFileLoadHook ClassLoad ClassPrepare VmStart Exception ExceptionCatch
    SingleStep FramePop Breakpoint FieldAccess FieldModification MethodEntry MethodExit NativeMethodBind
    CompiledMethodLoad CompiledMethodUnload DynamicCodeGenerated DataDumpRequest MonitorWait MonitorWaited
    MonitorContendedEnter MonitorContendedEntered ResourceExhausted GarbageCollectionStart GarbageCollectionFinish
    ObjectFree VmObjectAlloc SampledObjectAlloc VirtualThreadStart VirtualThreadEnd
}

#[derive(Default)]
struct Nulls {
    primordial: AtomicU64,
    nameless: AtomicU64,
    threadless_loads: AtomicU64,
    threadless_binds: AtomicU64,
}

#[jvmti_listener]
impl Nulls {
    #[jvmti_event]
    fn hook(&self, event: &ClassFileLoadHook) -> Result<()> {
        let is_primordial = event.jvmti().phase()? == Phase::PRIMORDIAL;
        self.primordial.fetch_add((is_primordial && event.loader().is_none()).into(), Relaxed);
        self.nameless.fetch_add((event.name().is_none() && event.loader().is_some()).into(), Relaxed);
        Ok(())
    }

    #[jvmti_event]
    fn class(&self, event: &ClassLoad) {
        self.threadless_loads.fetch_add(event.thread().is_none().into(), Relaxed);
    }

    #[jvmti_event]
    fn bind(&self, event: &NativeMethodBind) {
        self.threadless_binds.fetch_add(event.thread().is_none().into(), Relaxed);
    }

    #[jvmti_event]
    fn report(&self, _: &VmDeath) {
        let Self { primordial, nameless, threadless_loads: loads, threadless_binds: binds } = self;
        println!(
            "primordial={primordial:?} nameless={nameless:?} threadless_loads={loads:?} threadless_binds={binds:?}"
        );
    }
}
