//! For each event: the run that provokes it, and the arguments that the `observer` agent has to print.

use self::Lines::{Exactly, Including, Only};
use super::runs::{COMPILER, EXECUTION, RUNTIME, Run};

pub(super) struct Scenario {
    pub(super) event: &'static str,
    /// Older JDKs lack the event, and an agent that asks them for it is refused.
    pub(super) first_jdk: u32,
    pub(super) run: &'static Run,
    pub(super) lines: Lines,
}

pub(super) enum Lines {
    /// These, in this order.
    Exactly(&'static [&'static str]),
    /// These, among others that depend on the JDK.
    Including(&'static [&'static str]),
    /// This one, once or more.
    Only(&'static str),
}

const fn on(event: &'static str, run: &'static Run, lines: Lines) -> Scenario {
    Scenario { event, first_jdk: 8, run, lines }
}

impl Scenario {
    const fn since_jdk(self, first_jdk: u32) -> Self {
        Self { first_jdk, ..self }
    }
}

#[rustfmt::skip]
pub(super) static SCENARIOS: &[Scenario] = &[
    on("VMStart", &RUNTIME, Exactly(&["start"])),
    on("VMInit", &RUNTIME, Exactly(&["live main"])),
    on("VMDeath", &RUNTIME, Exactly(&["live"])),
    on("ThreadStart", &RUNTIME, Including(&["main", "contender"])),
    on("ThreadEnd", &RUNTIME, Including(&["main", "contender"])),
    on("VirtualThreadStart", &RUNTIME, Exactly(&["virtual"])).since_jdk(21),
    on("VirtualThreadEnd", &RUNTIME, Exactly(&["virtual"])).since_jdk(21),
    on("ClassFileLoadHook", &RUNTIME, Exactly(&[
        r#"redefined=None app_loader=Some(true) domain=Some("java.security.ProtectionDomain")"#,
        r#"redefined=Some("ProvokeRuntime$Subject") app_loader=Some(true) domain=Some("java.security.ProtectionDomain")"#,
    ])),
    on("ClassLoad", &RUNTIME, Exactly(&["main ProvokeRuntime$Subject prepared=false"])),
    on("ClassPrepare", &RUNTIME, Exactly(&["main ProvokeRuntime$Subject methods=2"])),
    on("NativeMethodBind", &RUNTIME, Exactly(&["main ownAddress", "main language", "main redefine", "main requestDump"])),
    on("DataDumpRequest", &RUNTIME, Exactly(&["received"])),
    on("MonitorWait", &RUNTIME, Exactly(&["main timeout=7", "main timeout=0"])),
    on("MonitorWaited", &RUNTIME, Exactly(&["main timed_out=true", "main timed_out=false"])),
    on("MonitorContendedEnter", &RUNTIME, Including(&["contender"])),
    on("MonitorContendedEntered", &RUNTIME, Including(&["contender"])),
    on("ResourceExhausted", &RUNTIME, Exactly(&[
        "flags=3 heap=true threads=false throws=true Java heap space",
        "flags=1 heap=false threads=false throws=true Requested array size exceeds VM limit",
    ])),
    on("GarbageCollectionStart", &RUNTIME, Only("received")),
    on("GarbageCollectionFinish", &RUNTIME, Only("received")),
    on("VMObjectAlloc", &RUNTIME, Exactly(&["main ProvokeRuntime$Reflected[] size=4016"])),
    on("ObjectFree", &RUNTIME, Exactly(&["tag=-5000000000"])),
    on("SampledObjectAlloc", &RUNTIME, Only("main ProvokeRuntime$Sampled[] size=4194320")).since_jdk(11),

    on("MethodEntry", &EXECUTION, Exactly(&[
        "main returnsBoolean", "main returnsByte", "main returnsChar", "main returnsShort", "main returnsInt",
        "main returnsLong", "main returnsFloat", "main returnsDouble", "main returnsString", "main returnsArray",
        "main returnsNull", "main returnsVoid", "main stepped", "main catcher", "main thrower", "main <init>",
        "main write", "main read", "doomed uncaught",
    ])),
    on("MethodExit", &EXECUTION, Exactly(&[
        "main returnsBoolean by_exception=false Bool(true)",
        "main returnsByte by_exception=false Byte(-2)",
        "main returnsChar by_exception=false Char(65518)",
        "main returnsShort by_exception=false Short(-300)",
        "main returnsInt by_exception=false Int(-70000)",
        "main returnsLong by_exception=false Long(-5000000000)",
        "main returnsFloat by_exception=false Float(-1.5)",
        "main returnsDouble by_exception=false Double(-2.25)",
        "main returnsString by_exception=false String(returned)",
        "main returnsArray by_exception=false int[]",
        "main returnsNull by_exception=false null",
        "main returnsVoid by_exception=false Void",
        "main stepped by_exception=false Int(38)",
        "main thrower by_exception=true nothing",
        "main catcher by_exception=false Void",
        "main <init> by_exception=false Void",
        "main write by_exception=false Void",
        "main read by_exception=false Int(-69991)",
        "doomed uncaught by_exception=true nothing",
    ])),
    // Stepping starts in MethodEntry, when the thread already stands at index 0.
    on("SingleStep", &EXECUTION, Exactly(&[
        "main stepped@1", "main stepped@3", "main stepped@4", "main stepped@6", "main stepped@7",
    ])),
    on("Breakpoint", &EXECUTION, Exactly(&["main stepped@3"])),
    on("FramePop", &EXECUTION, Exactly(&["main thrower by_exception=true", "main catcher by_exception=false"])),
    on("Exception", &EXECUTION, Exactly(&[
        r#"main thrower@9 java.lang.IllegalStateException(thrown) catch=Some("catcher")@Some(7)"#,
        "doomed uncaught@9 java.lang.IllegalStateException(uncaught) catch=None@None",
    ])),
    on("ExceptionCatch", &EXECUTION, Exactly(&[r#"main catcher@7 Some("java.lang.IllegalStateException")"#])),
    on("FieldAccess", &EXECUTION, Exactly(&["main read@0 Subject.shared", "main read@4 subject.i"])),
    on("FieldModification", &EXECUTION, Exactly(&[
        "main write@2 Subject.shared Int(9)",
        "main write@7 subject.z Bool(true)",
        "main write@13 subject.b Byte(-2)",
        "main write@19 subject.c Char(65518)",
        "main write@26 subject.s Short(-300)",
        "main write@32 subject.i Int(-70000)",
        "main write@39 subject.j Long(-5000000000)",
        "main write@45 subject.f Float(-1.5)",
        "main write@52 subject.d Double(-2.25)",
        "main write@58 subject.text String(written)",
        "main write@63 subject.text null",
        "main write@70 subject.array int[]",
    ])),

    on("CompiledMethodLoad", &COMPILER, Only(
        "ProvokeCompiler$Subject.outer inlined=inner@1<middle@2<outer@4 \
         records_in_code=true ascending=true end_in_method=true map_in_code=true map_has_call=true range_has_call=true",
    )),
    on("CompiledMethodUnload", &COMPILER, Only("ProvokeCompiler$Subject.outer same_address=true")),
    on("DynamicCodeGenerated", &COMPILER, Only("Interpreter plausible_range=true")),
];
