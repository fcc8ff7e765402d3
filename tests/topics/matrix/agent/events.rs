//! A handler for each column that is an event.

use jvmti_agent::prelude::*;
use jvmti_agent::{Event, EventInfo};

use crate::cell::Occasion;
use crate::{matrix, subjects, suspension, workload};

/// How often a column's occasion comes, and so how many cells each must take.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Pace {
    Flood,
    Often,
    Seldom,
    Once,
    /// Once, at the JVM's start or end.
    Unprovoked,
}

pub(crate) struct Events;

macro_rules! columns {
    (
        places { $($place:ident $place_pace:ident;)* }
        |$e:ident| events {
            $($event:ident $pace:ident [$($option:tt)*] { $($field:ident: $value:expr),* } $(first $first:expr)?;)*
        }
        followed { $($followed:ident { $($part:ident: $part_value:expr),* };)* }
    ) => {
        pub(crate) const COLUMNS: &[(&str, Pace, Option<&EventInfo>)] = &[
            $((stringify!($place), Pace::$place_pace, None),)*
            $((stringify!($event), Pace::$pace, Some($event::INFO)),)*
            $((stringify!($followed), Pace::Often, Some($followed::INFO)),)*
        ];

        /// The columns that keep the whole program or a method in the interpreter, and so come after the others.
        pub(crate) const FOLLOWED: &[&str] = &[$(stringify!($followed)),*];

        pub(crate) fn subscribe_followed(jvmti: &Jvmti) -> Result<Vec<Subscription>> {
            Ok(vec![$(
                jvmti.subscribe_methods(Methods::matching("VictimFollowed.*")?, |$e: &$followed| {
                    let occasion = Occasion { event: Some($e), $($part: $part_value.into(),)* ..Occasion::default() };
                    matrix().visit(stringify!($followed), &occasion);
                })?
            ),*])
        }

        #[jvmti_listener]
        #[expect(non_snake_case, reason = "each handler is named after its event")]
        impl Events {$(
            #[jvmti_event($($option)*)]
            fn $event(&self, $e: &$event) {
                $($first;)?
                let occasion = Occasion { event: Some($e), $($field: $value.into(),)* ..Occasion::default() };
                matrix().visit(stringify!($event), &occasion);
                if $event::INFO.is(AgentUnload::INFO) || $event::INFO.is(ProcessExit::INFO) {
                    matrix().end();
                }
            }
        )*}
    };
}

// The `manual` events keep a thread in the interpreter, so they are on only for the stepped victims.
columns! {
    places {
        Load Unprovoked;
        NativeMethod Often;
        AgentThread Once;
        UnattachedThread Once;
        HeapWalk Seldom;
    }
    |e| events {
        VmStart Unprovoked [] {};
        VmInit Unprovoked [] { thread: e.thread() } first suspension::start_rescuer(e.jvmti());
        VmLive Unprovoked [] {};
        Reattach Once [] {};
        VmDeath Unprovoked [] {};
        Detach Unprovoked [] {};
        AgentUnload Unprovoked [] {};
        ProcessExit Unprovoked [] {};
        ThreadStart Often [] { thread: e.thread() };
        ThreadEnd Often [] { thread: e.thread() } first subjects::note_ending(e.jvmti(), e.thread());
        VirtualThreadStart Often [optional] { thread: e.thread() };
        VirtualThreadEnd Often [optional] { thread: e.thread() };
        VirtualThreadMount Often [optional] { thread: e.thread() };
        VirtualThreadUnmount Often [optional] { thread: e.thread() };
        ClassFileLoadHook Often []
            { class: e.class_being_redefined(), object: e.loader().map(AsRef::as_ref) }
            first subjects::note_class_file(e);
        ClassLoad Often [] { thread: e.thread(), class: e.class() };
        ClassPrepare Often [] { thread: e.thread(), class: e.class() } first workload::bind(e);
        ClassUnload Seldom [] { restricted: e.jvmti() };
        Exception Often [] { thread: e.thread(), method: e.method(), object: Some(e.exception().as_ref()) };
        ExceptionCatch Often []
            { thread: e.thread(), method: e.method(), object: e.exception().map(AsRef::as_ref) };
        SingleStep Flood [manual] { thread: e.thread(), method: e.method() };
        Breakpoint Flood [] { thread: e.thread(), method: e.method() };
        FramePop Flood [manual] { thread: e.thread(), method: e.method() };
        MethodEntry Flood [manual] { thread: e.thread(), method: e.method() }
            first _ = e.jvmti().notify_frame_pop(e.thread(), 0);
        MethodExit Flood [manual] { thread: e.thread(), method: e.method() };
        FieldAccess Flood [manual]
            { thread: e.thread(), method: e.method(), class: e.field_class(), field: e.field(), object: e.object() };
        FieldModification Flood [manual]
            { thread: e.thread(), method: e.method(), class: e.field_class(), field: e.field(), object: e.object() };
        NativeMethodBind Often [] { thread: e.thread(), method: e.method() };
        CompiledMethodLoad Often [] { method: e.method() };
        CompiledMethodUnload Once [] { method: e.method() };
        DynamicCodeGenerated Often [] {};
        DataDumpRequest Once [] {};
        MonitorWait Often [] { thread: e.thread(), object: e.object() };
        MonitorWaited Often [] { thread: e.thread(), object: e.object() };
        MonitorContendedEnter Often [] { thread: e.thread(), object: e.object() };
        MonitorContendedEntered Often [] { thread: e.thread(), object: e.object() };
        ResourceExhausted Often [] {};
        GarbageCollectionStart Seldom [] { restricted: e.jvmti() };
        GarbageCollectionFinish Seldom [] { restricted: e.jvmti() };
        ObjectFree Seldom [] { restricted: e.jvmti() };
        VmObjectAlloc Often [] { thread: e.thread(), class: e.class(), object: e.object() };
        SampledObjectAlloc Often [optional] { thread: e.thread(), class: e.class(), object: e.object() };
        MethodEntered Often [methods = "VictimWoven.*", changes] { thread: e.thread() }
            first _ = (e.arguments(), e.carry(0_u8));
        MethodExited Often [methods = "VictimWoven.*", changes] { thread: e.thread() }
            first _ = (e.arguments(), e.carried::<u16>());
        MethodUnwound Often [methods = "VictimWoven.*", changes] { thread: e.thread() }
            first _ = (e.arguments(), e.carried::<u16>());
        LineReached Often [methods = "VictimWoven.*"] { thread: e.thread() } first _ = (e.locals(), e.this());
    }
    followed {
        LocationMoved { thread: e.thread(), method: e.frame().ok().map(|frame| frame.method()) };
        FieldRead { thread: e.thread(), method: e.frame().ok().map(|frame| frame.method()) };
        FieldWritten { thread: e.thread(), method: e.frame().ok().map(|frame| frame.method()) };
        ExceptionCaught
            { thread: e.thread(), method: e.frame().ok().map(|frame| frame.method()), object: Some(e.exception().as_ref()) };
    }
}
